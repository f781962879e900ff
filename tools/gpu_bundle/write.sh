#!/usr/bin/env bash
# Writes a folder that runs the hardware tests and the benchmarks on a machine without Bazel.
#
#   tools/bazel run //tools:gpu_bundle -- DIR
set -euo pipefail

if [[ $# -ne 1 || -z $1 || $1 == -* ]]; then
  echo "usage: tools/bazel run //tools:gpu_bundle -- DIR" >&2
  exit 2
fi
bundle=$(cd "$BUILD_WORKING_DIRECTORY" && realpath --canonicalize-missing "$1")
if [[ -e $bundle && ! -e $bundle/lib/libtaper.so && -n $(ls -A "$bundle") ]]; then
  echo "gpu_bundle: $bundle is neither empty nor an earlier bundle" >&2
  exit 2
fi
mkdir -p "$bundle"/{benchmarks,examples,lib,libexec,tests/examples}

stripped() { "$TAPER_ENV/bin/x86_64-conda-linux-gnu-strip" --strip-unneeded "$1" -o "$bundle/$2"; }

# program FILE PATH: PATH is a script that runs it with the bundle's libraries. LibTorch runs from the
# same shell, and must keep its own.
program() {
  local name
  name=$(basename "$1")
  stripped "$1" "libexec/$name"
  cat >"$bundle/$2" <<END
#!/usr/bin/env bash
root=\$(dirname "\$(readlink -f "\$0")")/..
LD_LIBRARY_PATH=\$root/lib\${LD_LIBRARY_PATH:+:\$LD_LIBRARY_PATH} exec "\$root/libexec/$name" "\$@"
END
  chmod 755 "$bundle/$2" "$bundle/libexec/$name"
  programs+=("$1")
}

programs=()
for name in samples suite; do program "tools/gpu_bundle/$name" "tests/$name"; done
for path in benchmarks/{bandwidth,workloads} \
  examples/{autograd_tour,cart_pole,custom_kernel,fashion_mnist,graph_conv,heat_equation,phase_retrieval}; do
  program "$path" "$path"
done

stripped tools/gpu_bundle/libtaper.so lib/libtaper.so
while read -r name _ path; do
  [[ $name == libdnnl* || $name == libtaper.so ]] || stripped "$path" "lib/$name"
done < <(env -u LD_LIBRARY_PATH ldd "${programs[@]}" | grep -F "=> $TAPER_ENV/" | sed 's/ (.*//' | sort -u)

cp --recursive --dereference --remove-destination --parents --target-directory="$bundle" \
  benchmarks/{*.py,workloads.cc} examples/fashion_mnist_sample tests/examples/*.sh
cp --dereference --remove-destination tools/gpu_bundle/run "$bundle"
chmod -R u+w "$bundle"
echo "Wrote $bundle ($(du -sm "$bundle" | cut -f 1) MiB). On a machine with a GPU, start its 'run'."
