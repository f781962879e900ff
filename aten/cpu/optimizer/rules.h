// The settings of each update rule, in the form that its inner loop uses.
#pragma once

namespace at::cpu {

/// Gradient descent. Its state is the momentum buffer, which is optional.
struct SgdRule {
  double lr, momentum, dampening, weight_decay;
  bool nesterov;
};

/// Adam. Its states are the two moments and, optionally, the second moment's maximum.
struct AdamRule {
  double beta1, beta2, eps;
  double weight_decay;  ///< How much of the parameter joins the gradient.
  double shrink;        ///< What decoupled weight decay multiplies the parameter by.
  double step_size;     ///< The learning rate, corrected for the first moment's bias.
  double rms_scale;     ///< Corrects the root of the second moment for its bias.
};

/// RMSprop. Its states are the mean square and, optionally, the mean and the momentum buffer.
struct RmspropRule {
  double lr, alpha, eps, weight_decay, momentum;
};

}  // namespace at::cpu
