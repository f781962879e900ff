#include "taper/optim/options.h"

#include "taper/aten/core/error.h"

namespace torch::optim {

std::unique_ptr<OptimizerOptions> OptimizerOptions::clone() const {
  TORCH_CHECK(false,
              "OptimizerOptions: clone() has not been implemented; derive your options from "
              "OptimizerCloneableOptions<YourOptions>");
}

double OptimizerOptions::get_lr() const {
  TORCH_CHECK(false, "OptimizerOptions: get_lr() must be overridden by your options");
}

void OptimizerOptions::set_lr(double /*lr*/) {
  TORCH_CHECK(false, "OptimizerOptions: set_lr() must be overridden by your options");
}

}  // namespace torch::optim
