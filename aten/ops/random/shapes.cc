#include "taper/aten/ops/random/shapes.h"

#include <cmath>
#include <limits>

#include "taper/aten/core/visit_dtype.h"
#include "taper/aten/ops/random/shapes.gen.h"

namespace at::shape {
namespace {

using MaybeGenerator = std::optional<Generator>;

struct Limits {
  long double lowest;
  long double max;
  int digits;

  bool holds(long double value) const { return value >= lowest && value <= max; }
};

Limits limits_of(const char* op, ScalarType dtype) {
  return visit_storable(dtype, op, []<class T>() {
    using L = std::numeric_limits<T>;
    return Limits{static_cast<long double>(L::lowest()), static_cast<long double>(L::max()),
                  L::digits};
  });
}

void check_floating(const char* op, const TensorBase& tensor) {
  if (!tensor.is_floating_point()) fail_dtype(op, tensor.scalar_type());
}

// Rounds to `digits` significant bits with `round`. A long double holds any Long exactly.
long double to_digits(long double value, int digits, long double (*round)(long double)) {
  if (value == 0) return 0;
  const int dropped = std::ilogb(value) + 1 - digits;
  return std::scalbn(round(std::scalbn(value, -dropped)), dropped);
}

}  // namespace

int64_t largest_consecutive_integer(const char* op, ScalarType dtype) {
  const int digits = std::min(limits_of(op, dtype).digits, 63);
  return static_cast<int64_t>((uint64_t{1} << digits) - (isFloatingType(dtype) ? 0 : 1));
}

IntegerInterval natural_numbers(ScalarType dtype) {
  const auto last = static_cast<uint64_t>(largest_consecutive_integer("random_", dtype));
  return {0, last + 1, elementSize(dtype) == 8};
}

IntegerInterval integers_between(ScalarType dtype, int64_t from, std::optional<int64_t> to) {
  const char* op = "random_";
  const Limits limits = limits_of(op, dtype);
  long double first = from;
  long double lowest = from;
  long double end = to ? *to : largest_consecutive_integer(op, dtype) + 1.0L;
  TORCH_CHECK(first < end, "random_ expects 'from' to be less than 'to', but got from=", from,
              " >= to=", to ? str(*to) : str(end));
  TORCH_CHECK(limits.holds(first), op, ": from is out of bounds for ", dtype, ": ", from);
  TORCH_CHECK(limits.holds(end - 1), op, ": to - 1 is out of bounds for ", dtype, ": to is ", to);
  if (isFloatingType(dtype)) {
    const int digits = limits.digits;
    if (to_digits(first, digits, std::rintl) < first) lowest = to_digits(first, digits, std::ceill);
    // PyTorch's stream moves the start only if the second integer is lost as well.
    if (to_digits(first + 1, digits, std::rintl) < first) first = lowest;
    if (to_digits(end - 1, digits, std::rintl) >= end)
      end = to_digits(end - 1, digits, std::floorl);
    TORCH_CHECK(lowest < end, op, ": ", dtype, " is too coarse for the integers from ", from,
                " to ", to, "; use an integer dtype");
  }
  if (end - first == 0x1p64L) return {0, 0, true};
  // From this count on, a 32-bit word would favour the low remainders by a sixteenth or more.
  constexpr uint64_t kWideCount = 1 << 28;
  const auto count = static_cast<uint64_t>(end - first);
  return {static_cast<int64_t>(first), count, count >= kWideCount, static_cast<int64_t>(lowest)};
}

void check_dropout_probability(const char* op, double p) {
  TORCH_CHECK(p >= 0 && p <= 1, op, ": dropout probability has to be between 0 and 1, but got ", p);
}

double dropout_scale(double p, std::optional<bool> train) {
  if (!train.value_or(true)) return 1;
  return p == 1 ? 0 : 1 / (1 - p);
}

Spec uniform(const TensorBase& self, double from, double to, const MaybeGenerator& /*generator*/) {
  const char* op = "uniform_";
  check_floating(op, self);
  const Limits limits = limits_of(op, self.scalar_type());
  TORCH_CHECK(limits.holds(from) && limits.holds(to), op, ": from=", from, " or to=", to,
              " is out of bounds for ", self.scalar_type());
  TORCH_CHECK(from <= to, "uniform_ expects to return a [from, to) range, but found from=", from,
              " > to=", to);
  TORCH_CHECK(limits.holds(to - from), op, ": to=", to, " minus from=", from,
              " exceeds the limit of ", self.scalar_type());
  return Spec::like(self);
}

Spec normal(const TensorBase& self, double /*mean*/, double std,
            const MaybeGenerator& /*generator*/) {
  check_floating("normal_", self);
  TORCH_CHECK(std >= 0, "normal expects std >= 0.0, but found std ", std);
  return Spec::like(self);
}

Spec exponential(const TensorBase& self, double lambd, const MaybeGenerator& /*generator*/) {
  check_floating("exponential_", self);
  TORCH_CHECK(lambd > 0, "exponential_ expects lambda > 0.0, but found lambda=", lambd);
  return Spec::like(self);
}

Spec random(const TensorBase& self, const MaybeGenerator& /*generator*/) {
  natural_numbers(self.scalar_type());
  return Spec::like(self);
}

Spec random_from(const TensorBase& self, int64_t from, std::optional<int64_t> to,
                 const MaybeGenerator& /*generator*/) {
  integers_between(self.scalar_type(), from, to);
  return Spec::like(self);
}

Spec bernoulli_scalar(const TensorBase& self, double p, const MaybeGenerator& /*generator*/) {
  TORCH_CHECK(p >= 0 && p <= 1, "bernoulli_ expects p to be in [0, 1], but got p=", p);
  return Spec::like(self);
}

Spec bernoulli_tensor(const TensorBase& self, const TensorBase& p,
                      const MaybeGenerator& /*generator*/) {
  check_floating("bernoulli", p);
  TORCH_CHECK(is_expandable_to(p.sizes(), self.sizes()), "bernoulli: probabilities of sizes ",
              p.sizes(), " do not broadcast to ", self.sizes());
  return Spec::like(self);
}

Spec multinomial(const TensorBase& self, int64_t num_samples, bool replacement,
                 const MaybeGenerator& /*generator*/) {
  const char* op = "multinomial";
  TORCH_CHECK(self.dim() == 1 || self.dim() == 2, op,
              ": prob_dist must be 1 or 2 dim, but has sizes ", self.sizes());
  TORCH_CHECK(
      self.is_floating_point(),
      "multinomial only supports floating-point dtypes for input, got: ", self.scalar_type());
  TORCH_CHECK(num_samples > 0, op, ": cannot sample n_sample <= 0 samples, got ", num_samples);
  TORCH_CHECK(replacement || num_samples <= self.size(-1), op,
              ": cannot sample n_sample > prob_dist.size(-1) samples without replacement, got ",
              num_samples, " of ", self.size(-1));
  DimVector sizes = self.sizes();
  sizes.back() = num_samples;
  checked_numel(op, sizes);
  return {sizes, kLong};
}

std::array<Spec, 2> native_dropout(const TensorBase& input, double p,
                                   std::optional<bool> /*train*/) {
  check_dropout_probability("dropout", p);
  check_floating("dropout", input);
  const Spec output = Spec::like(input);
  return {output, Spec::strided(output.sizes, output.strides, kBool)};
}

Spec native_dropout_backward(const TensorBase& grad_output, const TensorBase& mask,
                             double /*scale*/) {
  const char* op = "native_dropout_backward";
  check_floating(op, grad_output);
  TORCH_CHECK(mask.scalar_type() == kBool && mask.sizes() == grad_output.sizes(), op,
              ": expected a Bool mask of sizes ", grad_output.sizes(), " but got a ",
              mask.scalar_type(), " one of sizes ", mask.sizes());
  Spec spec = Spec::like(mask);
  spec.dtype = grad_output.scalar_type();
  return spec;
}

}  // namespace at::shape
