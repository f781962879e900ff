# shellcheck shell=bash disable=SC2154
read -ra cflags < <(flags "$prefix" --cflags taper)
read -ra libs < <(flags "$prefix" --libs taper)
read -ra static_libs < <(flags "$prefix" --libs --static taper)

echo "A program builds without warnings, and runs."
g++ -std=c++17 -O2 -Wall -Wextra -Werror -c main.cpp "${cflags[@]}"
g++ main.o "${libs[@]}" -o shared
trains ./shared

echo "It needs nothing from the build's environment, and no MPI."
lacks "$environment|libmpi" ldd shared

echo "The static library links without --whole-archive."
g++ main.o "${static_libs[@]/#-ltaper/-l:libtaper.a}" -o static
trains ./static
lacks 'libtaper\.so' ldd static

echo "A distributed program runs on two ranks."
read -ra distributed < <(flags "$prefix" --cflags --libs taper-distributed)
g++ -std=c++17 "$root/tests/install/on_ranks.cc" "${distributed[@]}" -o on_ranks
on_two_ranks "$environment" ./on_ranks

echo "A backend that is built apart can be loaded, and used."
g++ -std=c++17 -Wall -Wextra -Werror -shared -fPIC -fvisibility=hidden "$root/examples/toy_backend.cc" \
  "${cflags[@]}" "${libs[@]}" -o libtoy_backend.so
g++ -std=c++17 "$root/tests/install/on_toy_backend.cc" "${cflags[@]}" "${libs[@]}" -o on_toy_backend
./on_toy_backend

if [[ $nvcc ]]; then
  echo "nvcc builds a program with a kernel of its own."
  "$nvcc" -std=c++17 -c "$root/examples/custom_kernel.cu" "${cflags[@]}"
  link_with_cuda custom_kernel.o "${libs[@]}" -o custom_kernel
fi

echo "Every symbol that the shared libraries define has Taper's version."
nm --dynamic --defined-only --print-file-name "$prefix"/lib/*.so >symbols
if grep -v TAPER_ symbols; then exit 1; fi
