# shellcheck shell=bash disable=SC2154
read -ra cflags < <(flags "$prefix" --cflags taper)
read -ra libs < <(flags "$prefix" --libs taper)

# A template warns only where it is used, so the tutorial follows the headers.
(cd "$prefix/include" && find ATen c10* torch -name '*.h*' -printf '#include <%p>\n') >every_path.cpp
cat main.cpp >>every_path.cpp

echo "Every LibTorch include path compiles without warnings under g++ $(g++ -dumpversion)."
g++ -std=c++17 -Wall -Wextra -Werror -fsyntax-only every_path.cpp "${cflags[@]}"

echo "And under clang, whose program runs."
"$packaging/bin/clang++" -std=c++20 -Wall -Wextra -Werror every_path.cpp "${cflags[@]}" "${libs[@]}" -o clang
trains ./clang

if [[ $nvcc ]]; then
  echo "And under nvcc, whose program runs."
  cat every_path.cpp "$root/tests/install/accessors.cu" >every_path.cu
  "$nvcc" -std=c++17 -Werror all-warnings -Xcompiler -Wall,-Wextra,-Werror -c every_path.cu "${cflags[@]}"
  link_with_cuda every_path.o "${libs[@]}" -o nvcc
  trains ./nvcc
fi
