// Python's subscript syntax for C++: `x[None, ..., 1:, mask]` is spelled
// `x.index({None, Ellipsis, Slice(1), mask})`.
#pragma once

#include <cstdint>
#include <iosfwd>
#include <optional>
#include <type_traits>
#include <utility>
#include <vector>

#include "taper/aten/ops/tensor.h"

namespace at::indexing {

/// As an index, inserts a dimension of size 1. In a `Slice`, leaves a field at its default.
inline constexpr std::nullopt_t None = std::nullopt;

/// The type of `Ellipsis`.
struct EllipsisIndexType {};

/// Stands for all the dimensions that the other indices leave out, as `"..."` does.
inline constexpr EllipsisIndexType Ellipsis{};

/// Python's `start:stop:step`. Negative bounds count from the end, and the step is positive.
class Slice {
 public:
  Slice(std::optional<int64_t> start = None, std::optional<int64_t> stop = None,
        std::optional<int64_t> step = None)
      : start_(start.value_or(0)), stop_(stop.value_or(INT64_MAX)), step_(step.value_or(1)) {}

  int64_t start() const { return start_; }
  int64_t stop() const { return stop_; }
  int64_t step() const { return step_; }

 private:
  int64_t start_, stop_, step_;
};

/// One entry of a subscript: `None`, `Ellipsis`, an integer, a bool, a `Slice` or a tensor.
class TensorIndex {
 public:
  TensorIndex(std::nullopt_t) : kind_(Kind::kNone) {}
  TensorIndex(EllipsisIndexType) : kind_(Kind::kEllipsis) {}
  /// Accepts only `"..."`.
  TensorIndex(const char* ellipsis);
  template <class T, std::enable_if_t<std::is_integral_v<T> || std::is_enum_v<T>, int> = 0>
  TensorIndex(T value)
      : kind_(std::is_same_v<T, bool> ? Kind::kBoolean : Kind::kInteger),
        integer_(static_cast<int64_t>(value)) {}
  TensorIndex(Slice slice) : kind_(Kind::kSlice), slice_(slice) {}
  TensorIndex(Tensor tensor) : kind_(Kind::kTensor), tensor_(std::move(tensor)) {}

  bool is_none() const { return kind_ == Kind::kNone; }
  bool is_ellipsis() const { return kind_ == Kind::kEllipsis; }
  bool is_integer() const { return kind_ == Kind::kInteger; }
  bool is_boolean() const { return kind_ == Kind::kBoolean; }
  bool is_slice() const { return kind_ == Kind::kSlice; }
  bool is_tensor() const { return kind_ == Kind::kTensor; }

  int64_t integer() const { return integer_; }
  bool boolean() const { return integer_ != 0; }
  const Slice& slice() const { return slice_; }
  const Tensor& tensor() const { return tensor_; }

 private:
  enum class Kind : uint8_t { kNone, kEllipsis, kInteger, kBoolean, kSlice, kTensor };

  Kind kind_;
  int64_t integer_ = 0;
  Slice slice_;
  Tensor tensor_;
};

/// Prints `start:stop:step`.
std::ostream& operator<<(std::ostream& stream, const Slice& slice);
/// Prints an index as Python spells it.
std::ostream& operator<<(std::ostream& stream, const TensorIndex& index);
/// Prints a subscript in parentheses.
std::ostream& operator<<(std::ostream& stream, const std::vector<TensorIndex>& indices);

}  // namespace at::indexing
