#pragma once

#include <cstdint>
#include <vector>

#include "taper/optim/optimizer.h"

namespace torch::amp {

/// The settings of a `GradScaler`.
struct GradScalerOptions {
  /// What the first loss is multiplied by.
  TORCH_ARG(double, init_scale) = 65536;
  /// What the scale is multiplied by after `growth_interval` steps in a row without an overflow.
  TORCH_ARG(double, growth_factor) = 2;
  /// What it is multiplied by after an overflow.
  TORCH_ARG(double, backoff_factor) = 0.5;
  TORCH_ARG(int64_t, growth_interval) = 2000;
  /// Without this, the scaler only steps the optimizer, so that one loop serves every precision.
  TORCH_ARG(bool, enabled) = true;
};

/// Multiplies the loss so that small gradients survive in Half, and skips the steps whose gradients
/// overflow. The scale stays on the loss's device, and the host does not wait for it.
///
///     scaler.scale(loss).backward();
///     scaler.step(optimizer);
///     scaler.update();
class GradScaler {
 public:
  /// For CUDA on a machine that has none, it warns and is disabled.
  explicit GradScaler(Device device = kCUDA, const GradScalerOptions& options = {});
  GradScaler(GradScaler&& other) noexcept;
  GradScaler& operator=(GradScaler&& other) noexcept;
  ~GradScaler();

  /// Multiplies losses by the scale.
  Tensor scale(const Tensor& output);
  std::vector<Tensor> scale(TensorList outputs);

  /// Divides the gradients of `optimizer` by the scale, so that they can be clipped or read before
  /// `step`. Call it at most once between updates, when all gradients have been accumulated.
  void unscale_(optim::Optimizer& optimizer);

  /// Unscales the gradients if that has not been done, and steps unless one is infinite or NaN.
  void step(optim::Optimizer& optimizer);

  /// Ends an iteration, after every optimizer's `step`, and adapts the scale.
  void update();
  /// Ends an iteration and sets the scale, to a number or to a tensor's only element.
  void update(double new_scale);
  void update(const Tensor& new_scale);

  /// The scale, for which the host waits, or 1 if it is disabled.
  double get_scale() const;
  bool is_enabled() const { return options_.enabled(); }

  double get_growth_factor() const { return options_.growth_factor(); }
  double get_backoff_factor() const { return options_.backoff_factor(); }
  int64_t get_growth_interval() const { return options_.growth_interval(); }
  void set_growth_factor(double factor);
  void set_backoff_factor(double factor);
  void set_growth_interval(int64_t interval);

  /// Writes what Python's `state_dict` has, which is nothing if it is disabled.
  void save(serialize::OutputArchive& archive) const;
  /// Reads that unless it is disabled, or throws and changes nothing.
  void load(serialize::InputArchive& archive);

 private:
  /// An optimizer whose gradients have been unscaled in this iteration.
  struct Unscaled;

  void place_on(Device device);
  Unscaled* find(const optim::Optimizer& optimizer);

  GradScalerOptions options_;
  /// The steps since the last overflow or growth, until there is a tensor for them.
  int64_t initial_growth_tracker_ = 0;
  /// Undefined until the first loss shows their device.
  Tensor scale_, growth_tracker_;
  std::vector<Unscaled> unscaled_;
};

}  // namespace torch::amp
