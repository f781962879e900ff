#include "taper/nn/rnn_state.h"

#include <cmath>

#include "taper/nn/init.h"

namespace torch::nn::detail::recurrent {

Tensors as_state(const Tensor& hidden) { return hidden.defined() ? Tensors{hidden} : Tensors(); }

Tensors as_state(const LSTMState& state) {
  return state ? Tensors{std::get<0>(*state), std::get<1>(*state)} : Tensors();
}

AnyValue no_state(bool is_lstm) { return is_lstm ? AnyValue(LSTMState()) : AnyValue(Tensor()); }

Tensors initial_state(const char* name, Cell cell, Tensors state, const Tensor& input,
                      IntArrayRef leading, int64_t outputs, int64_t units) {
  const bool is_given = !state.empty();
  state.resize(cell == Cell::kLstm ? 2 : 1);
  for (size_t k = 0; k < state.size(); ++k) {
    at::DimVector sizes(leading);
    sizes.push_back(k == 0 ? outputs : units);
    if (!is_given) state[k] = input.new_zeros(sizes);
    TORCH_CHECK(state[k].defined(), name, ": hidden[", k, "] is undefined; pass both or neither");
    TORCH_CHECK(state[k].sizes() == IntArrayRef(sizes), name, ": Expected hidden",
                state.size() > 1 ? c10::str('[', k, ']') : "", " size ", IntArrayRef(sizes),
                ", got ", state[k].sizes(), " for input ", input.sizes());
  }
  return state;
}

void check_input(const char* name, const Tensor& input, int64_t min_dim, int64_t max_dim,
                 int64_t input_size) {
  TORCH_CHECK(input.defined(), name, ": input is undefined");
  TORCH_CHECK(input.dim() >= min_dim && input.dim() <= max_dim, name, ": Expected input to be ",
              min_dim, "D", min_dim < max_dim ? c10::str(" or ", max_dim, "D") : "", ", got ",
              input.sizes());
  TORCH_CHECK(input.size(-1) == input_size, name,
              ": input.size(-1) must be equal to input_size. Expected ", input_size, ", got ",
              input.size(-1), " in ", input.sizes());
}

void draw_parameters(const Module& module, int64_t hidden_size) {
  const double bound = hidden_size > 0 ? 1 / std::sqrt(static_cast<double>(hidden_size)) : 0;
  for (const Tensor& parameter : module.parameters()) init::uniform_(parameter, -bound, bound);
}

}  // namespace torch::nn::detail::recurrent
