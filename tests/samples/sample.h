// The table of op samples. Every check in this folder, and the comparison with LibTorch, runs over
// it. A file of samples includes only this header and uses only LibTorch's public API:
//
//   namespace samples {
//   namespace {
//
//   const Registration kSamples([](Table& t) {
//     t.unary("log", FORMS(log), positives()).dtypes(kAllTypes);
//     t.unary("add_scalar", FORMS(add, 3)).dtypes(kNumbers);
//     t.binary("div", FORMS(div, x[1]), {}, divisors());
//     t.add("mm", {{3, 4}, {4, 5}}, FORMS(mm, x[1])).also({{0, 4}, {4, 5}});
//     t.add("gather", {{3, 4}, indices({3, 2}, 4)}, FORMS(gather, 1, x[1]));
//     t.add("cat", {{2, 3}, {1, 3}}, CALL(torch::cat({x[0], x[1]})));
//     t.add("ones", {}, CALL(torch::ones({2, 3}, x.options())));
//     for (bool keepdim : {false, true}) {
//       t.add("max_dim", {{3, 4}}, FORMS(max, 1, keepdim))
//           .out(CALL(torch::max_out(x.out[0], x.out[1], x[0], 1, keepdim)));
//     }
//   });
//
//   }  // namespace
//   }  // namespace samples
#pragma once

#include <cstddef>
#include <deque>
#include <new>
#include <source_location>
#include <string>
#include <tuple>
#include <type_traits>
#include <vector>

#include "taper/tests/samples/input.h"

namespace samples {

/// What a call sees, as `x`.
struct Arguments {
  Tensor& operator[](size_t i) { return inputs.at(i); }
  torch::TensorOptions options() const { return torch::dtype(dtype).device(device); }

  std::vector<Tensor> inputs;
  std::vector<Tensor> out;  ///< The destinations of an out form.
  ScalarType dtype;         ///< The dtype under test.
  torch::Device device = torch::kCPU;
};

/// What a call returns: a tensor, a tuple or vector of them, or a number.
struct Outputs {
  Outputs(const Tensor& tensor);
  Outputs(std::vector<Tensor> list);
  Outputs(double number);
  template <class... Tensors>
  Outputs(const std::tuple<Tensors...>& tuple)
      : tensors(std::apply([](auto&... t) { return std::vector<Tensor>{t...}; }, tuple)) {}

  std::vector<Tensor> tensors;
};

/// A lambda over `Arguments&` that captures only plain values, or nothing if the lambda does not
/// accept them. It compiles several times faster than a std::function.
class Call {
 public:
  Call() = default;
  template <class Lambda>
    requires std::is_trivially_copy_constructible_v<Lambda>
  Call(Lambda lambda) {
    if constexpr (requires(Arguments& x) { lambda(x); }) {
      static_assert(sizeof(Lambda) <= sizeof(captures_), "capture less");
      new (captures_) Lambda(lambda);
      invoke_ = [](const void* self, Arguments& x) -> Outputs {
        return (*static_cast<const Lambda*>(self))(x);
      };
    }
  }

  explicit operator bool() const { return invoke_ != nullptr; }
  std::vector<Tensor> operator()(Arguments& x) const { return invoke_(captures_, x).tensors; }

 private:
  alignas(std::max_align_t) std::byte captures_[128] = {};
  Outputs (*invoke_)(const void*, Arguments&) = nullptr;
};

/// The spellings of one op. At least one of `function` and `method` is present.
struct Forms {
  Call function, method = {}, inplace = {}, out = {};
};

/// An expression over `x`, as the only form of an op.
#define CALL(...) \
  (::samples::Forms{[=]([[maybe_unused]] ::samples::Arguments& x) { return __VA_ARGS__; }})

/// Those of `name(x[0], ...)`, `x[0].name(...)`, `x[0].name_(...)` and `name_out(out, x[0], ...)`
/// that the library has. The other arguments may be braced lists.
#define FORMS(name, ...)                                                  \
  (::samples::Forms{FORM_IF_VALID(name(x[0] __VA_OPT__(, ) __VA_ARGS__)), \
                    FORM_IF_VALID(x[0].name(__VA_ARGS__)),                \
                    FORM_IF_VALID(x[0].name##_(__VA_ARGS__)),             \
                    FORM_IF_VALID(name##_out(x.out[0], x[0] __VA_OPT__(, ) __VA_ARGS__))})
#define FORM_IF_VALID(...) \
  [=](auto& x) -> decltype(::samples::Outputs(__VA_ARGS__)) { return __VA_ARGS__; }

/// Sets of dtypes under test; combine them with `|`.
enum Dtypes : unsigned {
  kDoubles = 1 << 0,
  kFloats = 1 << 1,
  kHalves = 1 << 2,  ///< Half and BFloat16.
  kLongs = 1 << 3,
  kNarrowSigned = 1 << 4,
  kBytes = 1 << 5,
  kBools = 1 << 6,
  kComplex = 1 << 7,  ///< ComplexDouble and ComplexFloat.
  kFullPrecision = kDoubles | kFloats,
  kFloating = kFullPrecision | kHalves,
  kInexact = kFloating | kComplex,
  kSigned = kLongs | kNarrowSigned,
  kIntegers = kSigned | kBytes,
  kNumbers = kFloating | kIntegers,
  kAllTypes = kNumbers | kBools,  ///< All the real ones.
};

/// What a sample can opt out of; combine them with `|`.
enum Checks : unsigned {
  kGradients = 1 << 0,          ///< Anything that differentiates the op.
  kGradcheck = 1 << 1,          ///< Every order of gradient against finite differences.
  kSecondOrder = 1 << 2,        ///< Anything under `create_graph`.
  kLayouts = 1 << 3,            ///< Strided inputs against contiguous ones.
  kPrecision = 1 << 4,          ///< Float and the half types against double.
  kSpecialValues = 1 << 5,      ///< The NaNs and infinities that `unary` and `binary` add.
  kInstructionSets = 1 << 6,    ///< Each instruction set against the best.
  kExactThreads = 1 << 7,       ///< Bitwise equality across thread counts; closeness remains.
  kLibTorch = 1 << 8,           ///< The whole comparison with LibTorch.
  kLibTorchGradients = 1 << 9,  ///< Its gradients only.
  kDeviceValues = 1 << 10,      ///< Another device's values against the CPU's; sizes remain.
  kForwardMode = 1 << 11,       ///< Anything with tangents.
  kNodeNames = 1 << 12,         ///< The names of the nodes against LibTorch's.
  kAutocast = 1 << 13,          ///< The dtypes of the results under autocast against LibTorch's.
};

/// Reasons to skip `kAutocast`.
inline constexpr const char* kWidensInside = "it widens the input for an op within this one";
inline constexpr const char* kNarrowsInside = "it narrows a product within this op";

/// One set of inputs. Above `kLargeCase` elements it skips finite differences, and the narrow and
/// complex dtypes unless it has no others.
struct Case {
  std::vector<Input> inputs;
  bool special_values = false;
};
inline constexpr int64_t kLargeCase = 4096;

/// One row of the table: an op, the inputs to try it on, and what to expect of it.
struct Sample {
  /// Adds another set of inputs for the same call.
  Sample& also(std::initializer_list<Input> inputs);
  /// Gives the in-place form, which writes to `x[0]`, as a `CALL`.
  Sample& inplace(const Forms& call);
  /// Gives the out form, which writes to `x.out`, as a `CALL`.
  Sample& out(const Forms& call);
  /// Sets the dtypes under test, `kFloating` by default.
  Sample& dtypes(unsigned set);
  /// Multiplies the tolerances.
  Sample& loosen(double factor, const char* reason);
  /// Opts out of some `Checks`, for all dtypes or for some.
  Sample& skip(unsigned checks, const char* reason, unsigned set = kAllTypes | kComplex);
  /// Marks an op whose draws depend on the dtype, layout and device. Every call follows
  /// `manual_seed`.
  Sample& random();

  struct Exemption {
    unsigned checks, dtypes;
  };

  std::vector<std::string> ids;
  std::source_location location;
  Forms forms;
  std::vector<Case> cases = {};
  std::vector<Exemption> exemptions = {};
  unsigned dtype_set = kFloating;
  double tolerance_factor = 1;
};

/// Collects samples. `ids` names the op table entries that a row exercises, separated by spaces.
class Table {
 public:
  using Location = std::source_location;

  /// Adds a row with one set of inputs.
  Sample& add(const std::string& ids, std::initializer_list<Input> inputs, const Forms& forms,
              Location location = Location::current());
  /// Adds a pointwise op of `x[0]`: 0-dimensional, empty, with vector tails, large, and non-finite.
  Sample& unary(const std::string& ids, const Forms& forms, const Input& domain = {},
                Location location = Location::current());
  /// Adds a pointwise op of `x[0]` and `x[1]`, likewise, and with each kind of broadcast.
  Sample& binary(const std::string& ids, const Forms& forms, const Input& left = {},
                 const Input& right = {}, Location location = Location::current());
  /// Adds a pointwise op of any number of tensors, one for each domain.
  Sample& pointwise(const std::string& ids, const Forms& forms,
                    std::initializer_list<Input> domains, Location location = Location::current());

  const std::deque<Sample>& samples() const { return samples_; }

 private:
  std::deque<Sample> samples_;
};

/// Registers a function that adds rows. It runs on the first call of `all_samples`.
struct Registration {
  explicit Registration(void (*add_rows)(Table&));
};

/// The rows of every linked file.
const std::deque<Sample>& all_samples();

}  // namespace samples
