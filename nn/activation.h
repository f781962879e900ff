#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "taper/aten/core/arg.h"
#include "taper/nn/cloneable.h"

namespace torch::nn {

struct ReLUOptions {
  ReLUOptions(bool inplace = false) : inplace_(inplace) {}

  TORCH_ARG(bool, inplace);
};

/// Computes max(x, 0).
class ReLUImpl : public detail::Layer<ReLUImpl, ReLUOptions> {
 public:
  using Layer::Layer;
  Tensor forward(Tensor input);
  void pretty_print(std::ostream& stream) const override;
};
TORCH_MODULE(ReLU);

struct LeakyReLUOptions {
  TORCH_ARG(double, negative_slope) = 1e-2;
  TORCH_ARG(bool, inplace) = false;
};

/// Scales negative values by `negative_slope`.
class LeakyReLUImpl : public detail::Layer<LeakyReLUImpl, LeakyReLUOptions> {
 public:
  using Layer::Layer;
  Tensor forward(Tensor input);
  void pretty_print(std::ostream& stream) const override;
};
TORCH_MODULE(LeakyReLU);

/// Computes 1 / (1 + exp(-x)).
class SigmoidImpl : public detail::Layer<SigmoidImpl> {
 public:
  Tensor forward(const Tensor& input);
  void pretty_print(std::ostream& stream) const override;
};
TORCH_MODULE(Sigmoid);

/// Computes the hyperbolic tangent.
class TanhImpl : public detail::Layer<TanhImpl> {
 public:
  Tensor forward(const Tensor& input);
  void pretty_print(std::ostream& stream) const override;
};
TORCH_MODULE(Tanh);

struct GELUOptions {
  /// "none" or "tanh".
  TORCH_ARG(std::string, approximate) = "none";
};

/// Weights x by the standard normal distribution function at x.
class GELUImpl : public detail::Layer<GELUImpl, GELUOptions> {
 public:
  using Layer::Layer;
  Tensor forward(const Tensor& input);
  void pretty_print(std::ostream& stream) const override;
};
TORCH_MODULE(GELU);

/// Computes x * sigmoid(x).
class SiLUImpl : public detail::Layer<SiLUImpl> {
 public:
  Tensor forward(const Tensor& input);
  void pretty_print(std::ostream& stream) const override;
};
TORCH_MODULE(SiLU);

struct SoftmaxOptions {
  SoftmaxOptions(int64_t dim) : dim_(dim) {}

  TORCH_ARG(int64_t, dim);
};

/// Turns scores into probabilities along `dim`.
class SoftmaxImpl : public detail::Layer<SoftmaxImpl, SoftmaxOptions> {
 public:
  using Layer::Layer;
  Tensor forward(const Tensor& input);
  void pretty_print(std::ostream& stream) const override;
};
TORCH_MODULE(Softmax);

struct LogSoftmaxOptions {
  LogSoftmaxOptions(int64_t dim) : dim_(dim) {}

  TORCH_ARG(int64_t, dim);
};

/// Turns scores into log-probabilities along `dim`.
class LogSoftmaxImpl : public detail::Layer<LogSoftmaxImpl, LogSoftmaxOptions> {
 public:
  using Layer::Layer;
  Tensor forward(const Tensor& input);
  void pretty_print(std::ostream& stream) const override;
};
TORCH_MODULE(LogSoftmax);

namespace functional {

using ReLUFuncOptions = ReLUOptions;
using LeakyReLUFuncOptions = LeakyReLUOptions;
using GELUFuncOptions = GELUOptions;

struct SoftmaxFuncOptions {
  SoftmaxFuncOptions(int64_t dim) : dim_(dim) {}

  TORCH_ARG(int64_t, dim);
  /// The input is first cast to this.
  TORCH_ARG(std::optional<ScalarType>, dtype);
};
using LogSoftmaxFuncOptions = SoftmaxFuncOptions;

/// Each computes what the module of its name does.
Tensor relu(Tensor input, const ReLUFuncOptions& options = {});
Tensor leaky_relu(Tensor input, const LeakyReLUFuncOptions& options = {});
Tensor gelu(const Tensor& input, const GELUFuncOptions& options = {});
Tensor silu(const Tensor& input);
Tensor softmax(const Tensor& input, const SoftmaxFuncOptions& options);
Tensor log_softmax(const Tensor& input, const LogSoftmaxFuncOptions& options);

}  // namespace functional

}  // namespace torch::nn
