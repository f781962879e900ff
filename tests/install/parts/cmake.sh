# shellcheck shell=bash disable=SC2154
echo "CMake's targets build programs, and the packages answer requests for versions."
cmake_build "$prefix" "$root/tests/install/cmake" -DPROGRAM="$PWD/main.cpp"
trains build/shared
trains build/static
lacks 'libtaper\.so' ldd build/static
lacks libmpi ldd build/shared
on_two_ranks "$environment" build/distributed
on_two_ranks "$environment" build/old_c10d

echo "The precompiled header is made, and is used."
read -ra compile < <("$packaging/bin/ninja" -C build -t commands CMakeFiles/program.dir"$PWD"/main.cpp.o | tail -n 1)
(cd build && "${compile[@]}" -H -fsyntax-only 2>&1) >included
grep -q '^! .*\.gch$' included

echo "A program that CMake installs still finds Taper."
quietly "$packaging/bin/cmake" --install build --prefix installed
trains installed/bin/shared
