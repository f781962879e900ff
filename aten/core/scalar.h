#pragma once

#include <cstdint>
#include <iosfwd>
#include <limits>
#include <type_traits>
#include <utility>

#include "taper/aten/core/scalar_type.h"

namespace c10 {

/// A number of any dtype, held without loss: a bool, a 64-bit integer, a double or two of them.
class Scalar {
  template <class T>
  static constexpr bool kIsReal = std::is_arithmetic_v<T> || is_reduced_floating_point_v<T> ||
                                  (std::is_enum_v<T> && std::is_convertible_v<T, int64_t>);
  template <class T>
  using IfComplex = std::enable_if_t<kIsReal<decltype(std::declval<const T&>().imag())>, bool>;

 public:
  constexpr Scalar() : integer_(0), type_(kLong) {}

  template <class T, std::enable_if_t<kIsReal<T>, int> = 0>
  Scalar(T value) {
    if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      integer_ = static_cast<int64_t>(value);
      type_ = std::is_same_v<T, bool>                 ? kBool
              : std::is_unsigned_v<T> && integer_ < 0 ? kUInt64
                                                      : kLong;
    } else {
      real_ = static_cast<double>(value);
      type_ = kDouble;
    }
  }

  /// Takes `c10::complex` and `std::complex`.
  template <class T, IfComplex<T> = true>
  Scalar(const T& value) : real_(value.real()), imag_(value.imag()), type_(kComplexDouble) {}

  /// Bool, Long, Double or ComplexDouble; UInt64 for an integer beyond Long.
  ScalarType type() const { return type_; }
  bool isBoolean() const { return type_ == kBool; }
  bool isFloatingPoint() const { return type_ == kDouble; }
  bool isComplex() const { return type_ == kComplexDouble; }
  bool isIntegral(bool include_bool = false) const { return isIntegralType(type_, include_bool); }

  /// Converts to `T`, dropping any fraction. Throws if the value is outside the range of `T`,
  /// except that unsigned types take negative integers down to `-max`, which wrap.
  template <class T>
  T to() const {
    if constexpr (!kIsReal<T>) {
      using Part = typename T::value_type;
      return T((isComplex() ? Scalar(real_) : *this).to<Part>(), Scalar(imag_).to<Part>());
    } else if constexpr (std::is_same_v<T, bool>) {
      return holds_integer() ? integer_ != 0 : real_ != 0 || imag_ != 0;
    } else {
      if (!fits<T>()) fail_conversion(CppTypeToScalarType<T>::value);
      if (!holds_integer()) return static_cast<T>(static_cast<compute_t<T>>(real_));
      if (type_ == kUInt64) return static_cast<T>(static_cast<compute_t<T>>(unsigned_integer()));
      return static_cast<T>(static_cast<compute_t<T>>(integer_));
    }
  }

  bool toBool() const { return to<bool>(); }
  uint8_t toByte() const { return to<uint8_t>(); }
  int8_t toChar() const { return to<int8_t>(); }
  int16_t toShort() const { return to<int16_t>(); }
  int32_t toInt() const { return to<int32_t>(); }
  int64_t toLong() const { return to<int64_t>(); }
  uint64_t toUInt64() const { return to<uint64_t>(); }
  Half toHalf() const { return to<Half>(); }
  BFloat16 toBFloat16() const { return to<BFloat16>(); }
  float toFloat() const { return to<float>(); }
  double toDouble() const { return to<double>(); }
  complex<Half> toComplexHalf() const { return to<complex<Half>>(); }
  complex<float> toComplexFloat() const { return to<complex<float>>(); }
  complex<double> toComplexDouble() const { return to<complex<double>>(); }

  /// The complex conjugate, which for a real number is itself.
  Scalar conj() const { return isComplex() ? Scalar(complex<double>(real_, -imag_)) : *this; }

  /// Whether both are the same number, whatever their types.
  bool equal(const Scalar& other) const;

  /// The negated value. Throws for a bool and where the result does not fit in a Long.
  Scalar operator-() const;

  friend std::ostream& operator<<(std::ostream& out, const Scalar& value);

 private:
  bool holds_integer() const { return type_ != kDouble && type_ != kComplexDouble; }
  uint64_t unsigned_integer() const { return static_cast<uint64_t>(integer_); }

  template <class T>
  bool fits() const {
    using Limits = std::numeric_limits<T>;
    if (isComplex() && imag_ != 0) return false;
    if constexpr (std::is_integral_v<T>) {
      constexpr auto kMax = static_cast<uint64_t>(Limits::max());
      constexpr double kEnd = static_cast<double>(kMax) + 1;
      if (!holds_integer()) return real_ >= static_cast<double>(Limits::lowest()) && real_ < kEnd;
      if (integer_ >= 0 || type_ == kUInt64) return unsigned_integer() <= kMax;
      return 0 - unsigned_integer() <= kMax + std::is_signed_v<T>;
    } else {
      constexpr double kMax = Limits::max();
      if (type_ == kUInt64) return static_cast<double>(unsigned_integer()) <= kMax;
      const double magnitude =
          __builtin_fabs(holds_integer() ? static_cast<double>(integer_) : real_);
      return !(magnitude > kMax) || magnitude == std::numeric_limits<double>::infinity();
    }
  }

  [[noreturn, gnu::cold]] void fail_conversion(ScalarType target) const;

  union {
    int64_t integer_;
    double real_;
  };
  double imag_ = 0;
  ScalarType type_;
};

}  // namespace c10
