# shellcheck shell=bash disable=SC2154
echo "Another workspace depends on Taper through a git URL."
# The repository has the working tree's files, whose objects are in the disk cache.
remote=(git --git-dir="$PWD/taper.git" -c user.name=check -c user.email=check@example.com)
git init --quiet --bare taper.git
"${remote[@]}" --work-tree="$root" add --all
"${remote[@]}" --work-tree="$root" commit --quiet --no-gpg-sign --message "Taper"

mkdir workspace
mv main.cpp workspace
block starlark installing | sed -e "s|/path/to/taper|$PWD/taper.git|" -e "s|COMMIT|$("${remote[@]}" rev-parse HEAD)|" >lines
sed -n '/^# WORKSPACE/,/^# BUILD/p' lines >workspace/WORKSPACE
sed -n '/^# BUILD/,$p' lines >workspace/BUILD.bazel
cp "$root/tests/install/on_ranks.cc" workspace
echo 'cc_binary(name = "on_ranks", srcs = ["on_ranks.cc"], copts = ["-std=c++17"], deps = ["@taper//:distributed"])' \
  >>workspace/BUILD.bazel

# The workspace has the system's compiler and no flag of Taper's, but these, which spare Bazel downloads.
cd workspace
quietly "$root/tools/bazel" --batch --output_base="$scratch/bazel/output" build //:all --noenable_bzlmod \
  --override_repository=rules_cc="$root/third_party/rules_cc" \
  --override_repository=rules_java_builtin="$root/third_party/rules_java"
trains bazel-bin/train
lacks "$environment|libmpi" ldd bazel-bin/train
on_two_ranks "$environment" bazel-bin/on_ranks
