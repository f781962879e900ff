// The table of functions that tools/opgen/python_table.py generates. It knows nothing of Python's
// API, so that the large generated file compiles quickly.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <tuple>
#include <variant>
#include <vector>

#include "taper/aten/ops/tensor.h"

namespace taper::python {

using namespace at;

/// What a parameter takes.
enum class Kind : uint8_t {
  kTensor,
  kTensors,
  kOptionalTensors,
  kNumber,
  kNumbers,
  kInt,
  kInts,
  kFloat,
  kFloats,
  kBool,
  kBools,
  kString,
  kDtype,
  kDevice,
  kLayout,
  kMemoryFormat,
  kGenerator,
};

/// How a parameter is given. A variadic one takes a list, or the remaining positional arguments.
enum class Passing : uint8_t { kPositional, kVariadic, kKeyword };

struct Parameter {
  const char* name;
  Kind kind;
  Passing passing;
  bool takes_none;
  /// Where the thunk looks for it.
  uint8_t slot;
  /// A Python expression, or null if the parameter is required.
  const char* default_value;
};

/// An argument in C++. None is `monostate`, except that for a tensor it is an undefined one.
using Value =
    std::variant<std::monostate, Tensor, Scalar, int64_t, double, bool, std::string, ScalarType,
                 Device, Layout, MemoryFormat, Generator, SmallVector<Tensor>, SmallVector<Scalar>,
                 SmallVector<int64_t>, SmallVector<double>, SmallVector<bool>>;

/// The arguments of one call. The accessors stay out of line, so that a thunk is only a few calls.
class Arguments {
 public:
  static constexpr size_t kSlots = 16;

  Value& operator[](size_t slot) { return values_[slot]; }

  template <class T>
  [[gnu::noinline]] const T& get(size_t slot) const {
    return std::get<T>(values_[slot]);
  }
  template <class T>
  [[gnu::noinline]] std::optional<T> optional_get(size_t slot) const {
    return is_none(slot) ? std::nullopt : std::optional<T>(get<T>(slot));
  }
  template <class T>
  [[gnu::noinline]] ArrayRef<T> list(size_t slot) const {
    return get<SmallVector<T>>(slot);
  }
  template <class T>
  [[gnu::noinline]] std::optional<ArrayRef<T>> optional_list(size_t slot) const {
    return is_none(slot) ? std::nullopt : std::optional(list<T>(slot));
  }

  template <size_t N>
  std::array<bool, N> mask(size_t slot) const {
    const ArrayRef<bool> given = list<bool>(slot);
    TORCH_CHECK_TYPE(given.size() == N, "the mask must have ", N, " entries, not ", given.size());
    std::array<bool, N> mask;
    std::ranges::copy(given, mask.begin());
    return mask;
  }

  /// Joins the five slots from `first` on.
  [[gnu::noinline]] TensorOptions options(size_t first, TensorOptions defaults) const {
    return defaults.merge_in(TensorOptions()
                                 .dtype(optional_get<ScalarType>(first))
                                 .layout(optional_get<Layout>(first + 1))
                                 .device(optional_get<Device>(first + 2))
                                 .requires_grad(optional_get<bool>(first + 3))
                                 .pinned_memory(optional_get<bool>(first + 4)));
  }

  /// One of the `count` tensors of `out`, which is in the first slot.
  [[gnu::noinline]] const Tensor& destination(size_t index, size_t count) const {
    if (count == 1) return get<Tensor>(0);
    const TensorList given = list<Tensor>(0);
    TORCH_CHECK_TYPE(given.size() == count, "out must have ", count, " tensors, not ",
                     given.size());
    return given[index];
  }

 private:
  bool is_none(size_t slot) const { return std::holds_alternative<std::monostate>(values_[slot]); }

  std::array<Value, kSlots> values_;
};

/// A pointer to a function that makes one call and returns one of `Results`.
// A thunk that returns its op's own type has no temporary to destroy.
template <class... Results>
using ThunkOf = std::variant<Results (*)(const Arguments&)...>;
using Thunk = ThunkOf<void, Tensor, std::tuple<Tensor, Tensor>, std::tuple<Tensor, Tensor, Tensor>,
                      std::tuple<Tensor, Tensor, Tensor, Tensor>, std::vector<Tensor>, Scalar, bool,
                      int64_t, double, IntArrayRef, ScalarType, QScheme>;

struct Overload {
  /// The positional ones come first.
  ArrayRef<Parameter> parameters;
  Thunk thunk;
  /// The slot that an in-place or out form returns, or -1.
  int8_t returned_slot;
  /// The names of several results, separated by spaces.
  const char* fields;
  const char* doc;
};

struct Function {
  /// "Tensor" for a method, and otherwise the submodule, if any.
  const char* scope;
  const char* name;
  ArrayRef<Overload> overloads;
};

ArrayRef<Function> op_table();

}  // namespace taper::python
