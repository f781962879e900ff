#!/usr/bin/env bash
# Installs the headers, the libraries, and their descriptions for pkg-config and CMake. The result
# needs nothing from the build, and can be moved.
#
#   tools/bazel run //:install -- PREFIX
set -euo pipefail

if [[ $# -ne 1 || -z $1 || $1 == -* ]]; then
  echo "usage: tools/bazel run //:install -- PREFIX" >&2
  exit 2
fi
prefix=$(cd "$BUILD_WORKING_DIRECTORY" && realpath --canonicalize-missing --no-symlinks "$1")
if [[ $prefix == *[[:space:],:]* ]]; then
  echo "install: '$prefix' has a space, comma or colon, which linker flags cannot carry" >&2
  exit 2
fi
runtime=$prefix/lib/taper

# Unlinking first leaves running programs their old libraries.
copy() { cp --recursive --dereference --remove-destination --no-preserve=mode "$@"; }

mkdir -p "$runtime" "$prefix/lib/pkgconfig"
copy tree/. "$prefix"

while read -r name _ path; do
  copy "${path% (*}" "$runtime/$name"
done < <(env -u LD_LIBRARY_PATH ldd tree/lib/libtaper.so | grep -F '=> @ENVIRONMENT@/')
ln -sf libstdc++.so.6 "$runtime/libstdc++.so"

# The shared library has this archive linked in, and programs that link libtaper.a need it.
copy @ENVIRONMENT@/lib/gcc/*/*/libstdc++exp.a "$runtime"
private_libraries=" -lstdc++exp"
while read -r tag name; do
  if [[ $tag == NEEDED && -e $runtime/$name ]]; then private_libraries+=" -l:$name"; fi
done < <(@ENVIRONMENT@/bin/x86_64-conda-linux-gnu-objdump --private-headers tree/lib/libtaper.so)

# Projects that were written for LibTorch's separate c10d link it by this path.
echo 'INPUT(libtaper_distributed.so)' >"$prefix/lib/libc10d.a"

for template in packaging/*.pc.in; do
  sed -e 's/@VERSION@/@RELEASE@/' -e "s/@PRIVATE_LIBRARIES@/$private_libraries/" "$template" \
    >"$prefix/lib/pkgconfig/$(basename "$template" .in)"
done

cat <<EOF
Installed Taper in $prefix. To build a program:

  export PKG_CONFIG_PATH=$prefix/lib/pkgconfig
  g++ -std=c++17 -O2 main.cpp \$(pkg-config --cflags --libs taper)

or, for a CMake project that finds Torch or Taper:

  cmake -B build -DCMAKE_PREFIX_PATH=$prefix
EOF
