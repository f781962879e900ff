# shellcheck shell=bash disable=SC2154
echo "The recipe has the libraries of environment.yml."
sed -n 's/^ *- \(.*\) ==\([^ ]*\).*/\1=\2/p' "$root/packaging/conda/recipe.yaml" >pins
if grep -vxFf <(sed -n 's/^ *- \([^=]*=[^=]*\).*/\1/p' "$root/environment.yml") pins; then exit 1; fi

echo "Its package works in a new environment."
quietly "$packaging/bin/rattler-build" build --recipe "$root/packaging/conda" --output-dir channel \
  --package-format conda:1
cat >user.yml <<END
name: user
channels: [file://$PWD/channel, conda-forge, nodefaults]
dependencies: [taper=$(flags "$prefix" --modversion taper), openmpi]
END
user=$(XDG_CACHE_HOME=$PWD "$root/tools/environment" user.yml 2>"$scratch/log") || { cat "$scratch/log" && false; }
rm -r channel
libtorch_project_trains "$user"
lacks "$environment|libmpi" ldd build/train
test -s "$user/share/doc/taper/third_party/eigen/COPYING.MPL2"

echo "So does its static library, through pkg-config."
read -ra static_libs < <(flags "$user" --libs --static taper)
g++ build/CMakeFiles/train.dir/main.cpp.o "${static_libs[@]/#-ltaper/-l:libtaper.a}" -o static
trains ./static

echo "And a distributed program, with that environment's MPI."
read -ra distributed < <(flags "$user" --cflags --libs taper-distributed)
g++ -std=c++17 "$root/tests/install/on_ranks.cc" "${distributed[@]}" -o on_ranks
lacks "$environment" ldd on_ranks
on_two_ranks "$user" ./on_ranks
