#include "taper/aten/core/variable_hooks.h"

#include "taper/aten/core/error.h"

namespace at {
namespace {

constinit const VariableHooks* installed = nullptr;

}  // namespace

void VariableHooks::install(const VariableHooks* hooks) { installed = hooks; }

const VariableHooks& VariableHooks::get(const char* op) {
  TORCH_CHECK(installed, op,
              ": autograd is not part of this program; include <torch/torch.h> and "
              "link all of Taper");
  return *installed;
}

}  // namespace at
