# shellcheck shell=bash disable=SC2154
echo "The archive works from any folder."
archive=$("$root/packaging/archive" . 2>"$scratch/log") || { cat "$scratch/log" && false; }
tar --extract --file "$archive"
moved="$PWD/moved elsewhere"
mv taper "$moved"
libtorch_project_trains "$moved"

echo "Nothing in it leads to the checkout or its environment."
lacks "$root|$environment" ldd build/train
lacks 'PATH.*[ :]/' objdump --private-headers "$moved"/lib/*.so "$moved"/lib/taper/*.so.*
lacks . find "$moved" -lname '/*'
if grep -rIlF -e "$root" -e "$environment" "$moved"; then exit 1; fi

echo "It has the licences of what it bundles."
for file in LICENSE third_party/{eigen/COPYING.MPL2,onednn/LICENSE,libgomp/gpl.7,openssl/LICENSE.txt}; do
  test -s "$moved/share/doc/taper/$file"
done

echo "The stripped library is under 25 MB, and with all that it loads under a third of LibTorch's 490."
strip "$moved/lib/libtaper.so" -o stripped.so
(($(stat --format=%s stripped.so) < 25 * 10 ** 6))
(($(cat stripped.so "$moved"/lib/taper/*.so.* | wc --bytes) < 490 * 10 ** 6 / 3))
