#include <ostream>
#include <type_traits>
#include <utility>

#include "taper/aten/ops/functions.h"
#include "taper/aten/ops/sequence/composites.h"
#include "taper/aten/ops/sequence/ops.gen.h"
#include "taper/nn/rnn.h"
#include "taper/nn/rnn_state.h"

namespace torch::nn {
namespace {

namespace ops = at::internal;
using namespace detail::recurrent;
using at::composite::as_tuple;

template <class Options>
detail::RNNCellOptionsBase cell_options(Cell cell, const Options& given) {
  return {given.input_size(), given.hidden_size(), given.bias(), gate_count(cell)};
}

template <class Impl>
Tensors run_cell(const Impl& module, Cell cell, const Tensor& input, TensorList state) {
  const auto run = [&](auto* op, const auto& hx) {
    return op(input, hx, module.weight_ih, module.weight_hh, module.bias_ih, module.bias_hh);
  };
  if (cell == Cell::kLstm) return listed(run(ops::lstm_cell, state));
  return {run(op_for(cell, ops::rnn_tanh_cell, ops::rnn_relu_cell, ops::gru_cell), state[0])};
}

template <class Impl>
constexpr const char* kCellName = std::is_same_v<Impl, LSTMCellImpl>  ? "LSTMCell"
                                  : std::is_same_v<Impl, GRUCellImpl> ? "GRUCell"
                                                                      : "RNNCell";

template <class Impl>
Tensors step(const Impl& module, Cell cell, const Tensor& input, Tensors state) {
  const int64_t units = module.options_base.hidden_size();
  check_input(kCellName<Impl>, input, 1, 2, module.options_base.input_size());
  state = initial_state(kCellName<Impl>, cell, std::move(state), input,
                        input.sizes().slice(0, input.dim() - 1), units, units);
  if (input.dim() == 2) return run_cell(module, cell, input, state);
  for (Tensor& part : state) part = part.unsqueeze(0);
  state = run_cell(module, cell, input.unsqueeze(0), state);
  for (Tensor& part : state) part = part.squeeze(0);
  return state;
}

}  // namespace

namespace detail {

template <class Derived>
RNNCellImplBase<Derived>::RNNCellImplBase(const RNNCellOptionsBase& given) : options_base(given) {
  RNNCellImplBase::reset();
}

template <class Derived>
void RNNCellImplBase<Derived>::reset() {
  const int64_t units = options_base.hidden_size();
  const int64_t rows = at::checked_numel(kCellName<Derived>, {options_base.num_chunks(), units});
  weight_ih = this->register_parameter("weight_ih", at::empty({rows, options_base.input_size()}));
  weight_hh = this->register_parameter("weight_hh", at::empty({rows, units}));
  bias_ih = this->register_parameter("bias_ih", options_base.bias() ? at::empty({rows}) : Tensor());
  bias_hh = this->register_parameter("bias_hh", options_base.bias() ? at::empty({rows}) : Tensor());
  reset_parameters();
}

template <class Derived>
void RNNCellImplBase<Derived>::reset_parameters() {
  draw_parameters(*this, options_base.hidden_size());
}

template <class Derived>
void RNNCellImplBase<Derived>::pretty_print(std::ostream& stream) const {
  stream << "torch::nn::" << kCellName<Derived> << '(' << options_base.input_size() << ", "
         << options_base.hidden_size();
  if (!options_base.bias()) stream << ", bias=false";
  if constexpr (std::is_same_v<Derived, RNNCellImpl>) {
    const RNNCellOptions& options = static_cast<const Derived&>(*this).options;
    if (is_relu(options.nonlinearity())) stream << ", nonlinearity=kReLU";
  }
  stream << ')';
}

template <class Derived>
Module::DefaultArguments RNNCellImplBase<Derived>::forward_defaults() const {
  return {{1, no_state(std::is_same_v<Derived, LSTMCellImpl>)}};
}

template class RNNCellImplBase<RNNCellImpl>;
template class RNNCellImplBase<GRUCellImpl>;
template class RNNCellImplBase<LSTMCellImpl>;

}  // namespace detail

RNNCellImpl::RNNCellImpl(const RNNCellOptions& given)
    : RNNCellImplBase(cell_options(Cell::kTanh, given)), options(given) {}

RNNCellImpl::RNNCellImpl(int64_t input_size, int64_t hidden_size)
    : RNNCellImpl(RNNCellOptions(input_size, hidden_size)) {}

Tensor RNNCellImpl::forward(const Tensor& input, const Tensor& hx) {
  if (!in_call(*this)) return call_forward(*this, input, hx);
  const Cell cell = is_relu(options.nonlinearity()) ? Cell::kRelu : Cell::kTanh;
  return step(*this, cell, input, as_state(hx))[0];
}

GRUCellImpl::GRUCellImpl(const GRUCellOptions& given)
    : RNNCellImplBase(cell_options(Cell::kGru, given)), options(given) {}

GRUCellImpl::GRUCellImpl(int64_t input_size, int64_t hidden_size)
    : GRUCellImpl(GRUCellOptions(input_size, hidden_size)) {}

Tensor GRUCellImpl::forward(const Tensor& input, const Tensor& hx) {
  if (!in_call(*this)) return call_forward(*this, input, hx);
  return step(*this, Cell::kGru, input, as_state(hx))[0];
}

LSTMCellImpl::LSTMCellImpl(const LSTMCellOptions& given)
    : RNNCellImplBase(cell_options(Cell::kLstm, given)), options(given) {}

LSTMCellImpl::LSTMCellImpl(int64_t input_size, int64_t hidden_size)
    : LSTMCellImpl(LSTMCellOptions(input_size, hidden_size)) {}

std::tuple<Tensor, Tensor> LSTMCellImpl::forward(const Tensor& input, LSTMState hx_opt) {
  if (!in_call(*this)) return call_forward(*this, input, hx_opt);
  return as_tuple<2>(step(*this, Cell::kLstm, input, as_state(hx_opt)));
}

}  // namespace torch::nn
