#include "taper/optim/options.h"

#include "taper/aten/core/error.h"
#include "taper/optim/fields.h"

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

void OptimizerOptions::serialize(torch::serialize::OutputArchive& archive) const {
  detail::Fields fields(archive);
  const_cast<OptimizerOptions*>(this)->list_fields(fields);
}

void OptimizerOptions::serialize(torch::serialize::InputArchive& archive) {
  detail::Fields fields(archive);
  list_fields(fields);
}

void OptimizerOptions::list_fields(detail::Fields& fields) { fields.unlisted("OptimizerOptions"); }

}  // namespace torch::optim
