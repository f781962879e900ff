#include "taper/aten/core/scalar.h"

#include "taper/aten/core/error.h"

namespace c10 {

static_assert(std::is_trivially_copyable_v<Scalar>);

bool Scalar::equal(const Scalar& other) const {
  // A long double holds every 64-bit integer and every double exactly.
  const auto real_part = [](const Scalar& value) -> long double {
    if (!value.holds_integer()) return value.real_;
    if (value.type_ == kUInt64) return value.unsigned_integer();
    return value.integer_;
  };
  return real_part(*this) == real_part(other) && imag_ == other.imag_;
}

Scalar Scalar::operator-() const {
  TORCH_CHECK(!isBoolean(), "Scalar: boolean negative, the `-` operator, is not supported");
  if (holds_integer()) {
    TORCH_CHECK(toLong() != std::numeric_limits<int64_t>::min(), "Scalar: ", *this,
                " cannot be negated without overflow");
    return -integer_;
  }
  Scalar negated = *this;
  negated.real_ = -real_;
  if (isComplex()) negated.imag_ = -imag_;
  return negated;
}

void Scalar::fail_conversion(ScalarType target) const {
  throw Error(str("value cannot be converted to type ", scalarTypeToTypeMeta(target),
                  " without overflow: ", *this));
}

std::ostream& operator<<(std::ostream& out, const Scalar& value) {
  switch (value.type_) {
    case kBool:
      return out << (value.integer_ != 0 ? "true" : "false");
    case kLong:
      return out << value.integer_;
    case kUInt64:
      return out << value.unsigned_integer();
    case kDouble:
      return out << value.real_;
    default:
      return out << '(' << value.real_ << ',' << value.imag_ << ')';
  }
}

}  // namespace c10
