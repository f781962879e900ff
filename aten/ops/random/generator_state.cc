#include <algorithm>

#include "taper/aten/ops/functions.h"

namespace at {

Tensor Generator::get_state() const {
  const std::vector<uint8_t> bytes = impl().state();
  Tensor state = empty({std::ssize(bytes)}, kByte);
  std::ranges::copy(bytes, state.data_ptr<uint8_t>());
  return state;
}

void Generator::set_state(const Tensor& state) const {
  TORCH_CHECK_TYPE(state.is_cpu() && state.scalar_type() == kByte && state.layout() == kStrided,
                   "Generator::set_state: RNG state must be a torch.ByteTensor on the CPU, as "
                   "get_state gives it, but is ",
                   state.toString());
  const Tensor bytes = state.contiguous();
  impl().set_state({bytes.const_data_ptr<uint8_t>(), bytes.nbytes()});
}

}  // namespace at
