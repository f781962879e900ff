#include "taper/serialize/formats/contents.h"

#include <absl/strings/numbers.h>

#include "taper/serialize/io/text.h"

namespace torch::serialize::detail {

void check_format_version(std::string_view version) {
  int number = 0;
  TORCH_CHECK(absl::SimpleAtoi(version, &number) && number >= 1 && number <= kFormatVersion,
              "it has format version ", quote(version), ", but this Taper reads up to version ",
              kFormatVersion, "; use a newer Taper");
}

}  // namespace torch::serialize::detail
