#include "taper/optim/grad_scaler.h"

#include <algorithm>
#include <limits>
#include <unordered_set>
#include <utility>

#include "taper/aten/core/context.h"
#include "taper/aten/core/grad_mode.h"
#include "taper/aten/core/overlap.h"
#include "taper/aten/ops/functions.h"
#include "taper/aten/ops/representation.h"
#include "taper/optim/skipping.h"
#include "taper/serialize/serialize.h"

namespace torch::amp {
namespace {

constexpr int64_t kMaxInterval = std::numeric_limits<int32_t>::max();

void check_scale(double scale) {
  TORCH_CHECK(
      scale >= std::numeric_limits<float>::min() && scale <= std::numeric_limits<float>::max(),
      "GradScaler: the scale must be a positive float, but got ", scale);
}

const GradScalerOptions& with_valid_rates(const GradScalerOptions& options) {
  TORCH_CHECK(options.growth_factor() > 1, "GradScaler: The growth factor must be > 1.0, but got ",
              options.growth_factor());
  TORCH_CHECK(options.backoff_factor() > 0 && options.backoff_factor() < 1,
              "GradScaler: The backoff factor must be < 1.0 and positive, but got ",
              options.backoff_factor());
  TORCH_CHECK(options.growth_interval() >= 1 && options.growth_interval() <= kMaxInterval,
              "GradScaler: the growth interval must be from 1 to ", kMaxInterval, ", but got ",
              options.growth_interval());
  return options;
}

void check_started(const char* method, const Tensor& scale) {
  TORCH_CHECK(scale.defined(), "GradScaler: ", method,
              "() was called before any scale(); call backward on scaler.scale(loss)");
}

// The real numbers in a gradient's memory.
Tensor numbers_of(const Tensor& gradient) {
  if (gradient.is_mkldnn()) at::refuse_representation("GradScaler", gradient);
  Tensor numbers = gradient.is_encoded() ? gradient._values() : gradient.detach();
  if (numbers.is_complex())
    numbers = at::view_as_real(numbers.is_conj() ? numbers.conj() : numbers);
  TORCH_CHECK_VALUE(numbers.scalar_type() != kHalf,
                    "GradScaler: Attempting to unscale FP16 gradients, which would underflow; keep "
                    "the parameters in float and compute under autocast");
  TORCH_CHECK(!has_internal_overlap(numbers), "GradScaler: a gradient of sizes ", numbers.sizes(),
              " and strides ", numbers.strides(), " has elements that share memory; clone it");
  return numbers;
}

// Lists each gradient once, with those of a device together.
std::vector<Tensor> gradients_of(const optim::Optimizer& optimizer) {
  std::vector<Tensor> gradients;
  std::unordered_set<const TensorImpl*> seen;
  for (const optim::OptimizerParamGroup& group : optimizer.param_groups()) {
    for (const Tensor& param : group.params()) {
      const Tensor& gradient = param.grad();
      if (!gradient.defined() || !seen.insert(gradient.unsafeGetTensorImpl()).second) continue;
      gradients.push_back(numbers_of(gradient));
    }
  }
  std::ranges::stable_sort(gradients, {}, [](const Tensor& gradient) {
    return std::pair(gradient.device().type(), gradient.device().index());
  });
  return gradients;
}

// Either of two flags, on the device of the first that is defined.
Tensor either(const Tensor& a, const Tensor& b) {
  if (!a.defined() || !b.defined()) return a.defined() ? a : b;
  return at::maximum(a, b.to(a.device()));
}

}  // namespace

struct GradScaler::Unscaled {
  const optim::Optimizer* optimizer;
  /// Undefined if the optimizer had no gradients.
  Tensor found_inf;
  bool has_stepped = false;
};

GradScaler::GradScaler(Device device, const GradScalerOptions& options)
    : options_(with_valid_rates(options)) {
  check_scale(options.init_scale());
  if (is_enabled() && device.is_cuda() && !at::hasCUDA()) {
    TORCH_WARN("GradScaler is enabled, but CUDA is not available. Disabling.");
    options_.enabled(false);
  }
}

GradScaler::GradScaler(GradScaler&& other) noexcept = default;
GradScaler& GradScaler::operator=(GradScaler&& other) noexcept = default;
GradScaler::~GradScaler() = default;

Tensor GradScaler::scale(const Tensor& output) {
  if (!is_enabled()) return output;
  TORCH_CHECK(output.defined(), "GradScaler: cannot scale an undefined tensor");
  if (!scale_.defined()) place_on(output.device());
  return output.mul(scale_.to(output.device()));
}

std::vector<Tensor> GradScaler::scale(TensorList outputs) {
  std::vector<Tensor> scaled;
  for (const Tensor& output : outputs) scaled.push_back(scale(output));
  return scaled;
}

void GradScaler::unscale_(optim::Optimizer& optimizer) {
  if (!is_enabled()) return;
  check_started("unscale_", scale_);
  if (const Unscaled* earlier = find(optimizer)) {
    TORCH_CHECK(!earlier->has_stepped, "GradScaler: unscale_() is being called after step()");
    TORCH_CHECK(false,
                "GradScaler: unscale_() has already been called on this optimizer since the last "
                "update()");
  }
  const NoGradGuard no_grad;
  const std::vector<Tensor> gradients = gradients_of(optimizer);
  const Tensor inverse = scale_.reciprocal();
  Tensor found_inf;
  for (auto first = gradients.begin(); first != gradients.end();) {
    const Device device = first->device();
    const auto last = std::find_if(first, gradients.end(),
                                   [&](const Tensor& other) { return other.device() != device; });
    const Tensor factor = inverse.to(device);
    // After endless overflows the scale vanishes, and dividing by it would spoil finite gradients.
    const Tensor found = factor.isinf().to(kFloat);
    at::_amp_foreach_non_finite_check_and_unscale_(TensorList(&*first, last - first), found,
                                                   factor);
    found_inf = either(found_inf, found);
    first = last;
  }
  unscaled_.push_back({&optimizer, found_inf});
}

void GradScaler::step(optim::Optimizer& optimizer) {
  if (!is_enabled()) {
    optimizer.step();
    return;
  }
  check_started("step", scale_);
  if (find(optimizer) == nullptr) unscale_(optimizer);
  const Unscaled unscaled = *find(optimizer);
  TORCH_CHECK(!unscaled.has_stepped,
              "GradScaler: step() has already been called since the last update()");
  TORCH_CHECK(unscaled.found_inf.defined(),
              "GradScaler: No inf checks were recorded for this optimizer, since none of its "
              "parameters had a gradient");
  optim::detail::Skipping::step_unless(optimizer, unscaled.found_inf);
  find(optimizer)->has_stepped = true;
}

void GradScaler::update() {
  if (!is_enabled()) return;
  check_started("update", scale_);
  Tensor found_inf;
  for (const Unscaled& unscaled : unscaled_) found_inf = either(found_inf, unscaled.found_inf);
  TORCH_CHECK(found_inf.defined(),
              "GradScaler: No inf checks were recorded prior to update(); call step() first");
  at::_amp_update_scale_(scale_, growth_tracker_, found_inf.to(scale_.device()),
                         get_growth_factor(), get_backoff_factor(), get_growth_interval());
  unscaled_.clear();
}

void GradScaler::update(double new_scale) {
  if (!is_enabled()) return;
  check_started("update", scale_);
  check_scale(new_scale);
  scale_.fill_(new_scale);
  unscaled_.clear();
}

void GradScaler::update(const Tensor& new_scale) {
  if (!is_enabled()) return;
  check_started("update", scale_);
  TORCH_CHECK(new_scale.defined() && new_scale.numel() == 1 && !new_scale.requires_grad(),
              "GradScaler: new_scale must be a 1-element tensor that does not require grad");
  scale_.copy_(new_scale.reshape({}));
  unscaled_.clear();
}

double GradScaler::get_scale() const {
  if (!is_enabled()) return 1;
  return scale_.defined() ? scale_.item<double>() : options_.init_scale();
}

void GradScaler::set_growth_factor(double factor) {
  options_ = with_valid_rates(GradScalerOptions(options_).growth_factor(factor));
}

void GradScaler::set_backoff_factor(double factor) {
  options_ = with_valid_rates(GradScalerOptions(options_).backoff_factor(factor));
}

void GradScaler::set_growth_interval(int64_t interval) {
  options_ = with_valid_rates(GradScalerOptions(options_).growth_interval(interval));
}

void GradScaler::save(serialize::OutputArchive& archive) const {
  if (!is_enabled()) return;
  archive.write("scale", get_scale());
  archive.write("growth_factor", get_growth_factor());
  archive.write("backoff_factor", get_backoff_factor());
  archive.write("growth_interval", get_growth_interval());
  archive.write("_growth_tracker",
                scale_.defined() ? growth_tracker_.item<int64_t>() : initial_growth_tracker_);
}

void GradScaler::load(serialize::InputArchive& archive) {
  if (!is_enabled()) return;
  if (archive.keys().empty()) {
    archive.fail("scale", "is missing; the source state dict is empty, as a disabled scaler's is");
  }
  const GradScalerOptions options =
      with_valid_rates(GradScalerOptions()
                           .init_scale(archive.get<double>("scale"))
                           .growth_factor(archive.get<double>("growth_factor"))
                           .backoff_factor(archive.get<double>("backoff_factor"))
                           .growth_interval(archive.get<int64_t>("growth_interval")));
  // Whatever `save` writes must load, and a scale can shrink to zero.
  const double scale = options.init_scale();
  if (!(scale >= 0 && scale <= std::numeric_limits<float>::max())) {
    archive.fail("scale", str("is ", scale, ", which is no scale"));
  }
  const auto steps = archive.get<int64_t>("_growth_tracker");
  if (steps < 0 || steps > kMaxInterval) {
    archive.fail("_growth_tracker", str("is ", steps, ", which is no count of steps"));
  }
  options_ = options;
  initial_growth_tracker_ = steps;
  if (scale_.defined()) place_on(scale_.device());
}

void GradScaler::place_on(Device device) {
  growth_tracker_ = at::full({}, initial_growth_tracker_, TensorOptions(device).dtype(kInt));
  scale_ = at::full({}, options_.init_scale(), TensorOptions(device).dtype(kFloat));
}

GradScaler::Unscaled* GradScaler::find(const optim::Optimizer& optimizer) {
  const auto found = std::ranges::find(unscaled_, &optimizer, &Unscaled::optimizer);
  return found == unscaled_.end() ? nullptr : &*found;
}

}  // namespace torch::amp
