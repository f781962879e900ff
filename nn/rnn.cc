#include "taper/nn/rnn.h"

#include <cmath>
#include <ostream>
#include <string>
#include <type_traits>
#include <utility>

#include "taper/aten/ops/functions.h"
#include "taper/aten/ops/sequence/composites.h"
#include "taper/aten/ops/sequence/ops.gen.h"
#include "taper/nn/init.h"

namespace torch::nn {
namespace {

namespace ops = at::internal;
using at::composite::as_tuple;
using at::composite::Cell;
using at::composite::Recurrence;
using detail::RNNOptionsBase;
using utils::rnn::PackedSequence;
using Tensors = std::vector<Tensor>;
using LSTMState = std::optional<std::tuple<Tensor, Tensor>>;

Cell cell_of(const RNNOptionsBase& options) {
  constexpr Cell kCells[] = {Cell::kLstm, Cell::kGru, Cell::kTanh, Cell::kRelu};
  return kCells[options.mode().index()];
}

// Layers go through the ops, and not straight to what those are made of, so that autocast and
// profilers see one call.
template <class... Results>
Tensors listed(const std::tuple<Results...>& results) {
  return std::apply([](const auto&... each) { return Tensors{each...}; }, results);
}

template <class Op>
Op* op_for(Cell cell, Op* with_tanh, Op* with_relu, Op* gru) {
  return cell == Cell::kGru ? gru : cell == Cell::kTanh ? with_tanh : with_relu;
}

Tensors run_padded(const Recurrence& how, const Tensor& input, TensorList state, bool batch_first) {
  const auto run = [&](auto* op, const auto& hx) {
    return listed(op(input, hx, how.params, how.has_biases, how.layers, how.dropout, how.train,
                     how.bidirectional, batch_first));
  };
  if (how.cell == Cell::kLstm) return run(ops::lstm, state);
  return run(op_for(how.cell, ops::rnn_tanh, ops::rnn_relu, ops::gru), state[0]);
}

Tensors run_packed(const Recurrence& how, const PackedSequence& input, TensorList state) {
  const auto run = [&](auto* op, const auto& hx) {
    return listed(op(input.data(), input.batch_sizes(), hx, how.params, how.has_biases, how.layers,
                     how.dropout, how.train, how.bidirectional));
  };
  if (how.cell == Cell::kLstm) return run(ops::lstm_packed, state);
  return run(op_for(how.cell, ops::rnn_tanh_packed, ops::rnn_relu_packed, ops::gru_packed),
             state[0]);
}

template <class Impl>
Tensors run_cell(const Impl& module, Cell cell, const Tensor& input, TensorList state) {
  const auto run = [&](auto* op, const auto& hx) {
    return op(input, hx, module.weight_ih, module.weight_hh, module.bias_ih, module.bias_hh);
  };
  if (cell == Cell::kLstm) return listed(run(ops::lstm_cell, state));
  return {run(op_for(cell, ops::rnn_tanh_cell, ops::rnn_relu_cell, ops::gru_cell), state[0])};
}

const char* name_of(Cell cell) {
  return cell == Cell::kLstm ? "LSTM" : cell == Cell::kGru ? "GRU" : "RNN";
}

bool is_relu(const RNNOptions::nonlinearity_t& nonlinearity) {
  return std::holds_alternative<enumtype::kReLU>(nonlinearity);
}

int64_t direction_count(const RNNOptionsBase& options) { return options.bidirectional() ? 2 : 1; }

int64_t output_size(const RNNOptionsBase& options) {
  return options.proj_size() > 0 ? options.proj_size() : options.hidden_size();
}

template <class Options>
RNNOptionsBase common_options(RNNOptionsBase::rnn_options_base_mode_t mode, const Options& given) {
  return RNNOptionsBase(mode, given.input_size(), given.hidden_size())
      .num_layers(given.num_layers())
      .bias(given.bias())
      .batch_first(given.batch_first())
      .dropout(given.dropout())
      .bidirectional(given.bidirectional());
}

template <class Options>
detail::RNNCellOptionsBase cell_options(Cell cell, const Options& given) {
  return {given.input_size(), given.hidden_size(), given.bias(), gate_count(cell)};
}

void check_options(const RNNOptionsBase& options) {
  const char* name = name_of(cell_of(options));
  TORCH_CHECK(options.hidden_size() > 0, name, ": hidden_size must be greater than zero, but got ",
              options.hidden_size());
  TORCH_CHECK(options.num_layers() > 0, name, ": num_layers must be greater than zero, but got ",
              options.num_layers());
  TORCH_CHECK(options.dropout() >= 0 && options.dropout() <= 1, name,
              ": dropout should be a number in range [0, 1], but got ", options.dropout());
  TORCH_CHECK(options.proj_size() >= 0 && options.proj_size() < options.hidden_size(), name,
              ": proj_size has to be smaller than hidden_size ", options.hidden_size(),
              ", or zero for no projection, but got ", options.proj_size());
}

Tensors register_layers(Module& module, const RNNOptionsBase& options) {
  check_options(options);
  const Cell cell = cell_of(options);
  const int64_t rows = at::checked_numel(name_of(cell), {gate_count(cell), options.hidden_size()});
  const int64_t directions = direction_count(options), outputs = output_size(options);
  Tensors weights;
  for (int64_t layer = 0; layer < options.num_layers(); ++layer) {
    for (int64_t direction = 0; direction < directions; ++direction) {
      const std::string suffix = c10::str("_l", layer, direction == 0 ? "" : "_reverse");
      const auto add = [&](const char* name, IntArrayRef sizes) {
        weights.push_back(module.register_parameter(name + suffix, at::empty(sizes)));
      };
      add("weight_ih", {rows, layer == 0 ? options.input_size() : directions * outputs});
      add("weight_hh", {rows, outputs});
      if (options.bias()) {
        add("bias_ih", {rows});
        add("bias_hh", {rows});
      }
      if (options.proj_size() > 0) add("weight_hr", {outputs, options.hidden_size()});
    }
  }
  return weights;
}

void draw_parameters(const Module& module, int64_t hidden_size) {
  const double bound = hidden_size > 0 ? 1 / std::sqrt(static_cast<double>(hidden_size)) : 0;
  for (const Tensor& parameter : module.parameters()) init::uniform_(parameter, -bound, bound);
}

// A state that the caller leaves out is an empty list.
Tensors as_state(const Tensor& hidden) { return hidden.defined() ? Tensors{hidden} : Tensors(); }

Tensors as_state(const LSTMState& state) {
  return state ? Tensors{std::get<0>(*state), std::get<1>(*state)} : Tensors();
}

/// Checks a given state, or makes one of zeros. Its tensors have the `leading` sizes, and then
/// `outputs` features in the hidden one and `units` in an LSTM's memory.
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

/// One call of a stack of layers. Each form returns the output, followed by the final state.
class Run {
 public:
  Run(const RNNOptionsBase& options, const Tensors& weights, bool is_training)
      : options_(options),
        how_{cell_of(options),  weights,     options.bias(),         options.num_layers(),
             options.dropout(), is_training, options.bidirectional()},
        name_(name_of(how_.cell)) {}

  Tensors padded(const Tensor& input, Tensors state) const {
    check_input(name_, input, 2, 3, options_.input_size());
    if (input.dim() == 3) {
      const int64_t batch = input.size(options_.batch_first() ? 0 : 1);
      state = initial(std::move(state), input, {stack_size(), batch});
      return run_padded(how_, input, state, options_.batch_first());
    }
    state = initial(std::move(state), input, {stack_size()});
    for (Tensor& part : state) part = part.unsqueeze(1);
    Tensors results = run_padded(how_, input.unsqueeze(1), state, /*batch_first=*/false);
    for (Tensor& result : results) result = result.squeeze(1);
    return results;
  }

  Tensors packed(const PackedSequence& input, Tensors state) const {
    const Tensor& data = input.data();
    check_input(name_, data, 2, 2, options_.input_size());
    const int64_t batch = at::composite::read_batch_sizes(name_, data, input.batch_sizes())[0];
    const auto reorder = [](Tensor& part, const Tensor& order) {
      if (order.defined()) part = part.index_select(1, order);
    };
    state = initial(std::move(state), data, {stack_size(), batch});
    for (Tensor& part : state) reorder(part, input.sorted_indices());
    Tensors results = run_packed(how_, input, state);
    for (size_t k = 1; k < results.size(); ++k) reorder(results[k], input.unsorted_indices());
    return results;
  }

 private:
  int64_t stack_size() const { return options_.num_layers() * direction_count(options_); }

  Tensors initial(Tensors state, const Tensor& input, IntArrayRef leading) const {
    return initial_state(name_, how_.cell, std::move(state), input, leading, output_size(options_),
                         options_.hidden_size());
  }

  const RNNOptionsBase& options_;
  Recurrence how_;
  const char* name_;
};

PackedSequence packed_like(const PackedSequence& model, const Tensor& data) {
  return PackedSequence(data, model.batch_sizes(), model.sorted_indices(),
                        model.unsorted_indices());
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

AnyValue no_state(bool is_lstm) { return is_lstm ? AnyValue(LSTMState()) : AnyValue(Tensor()); }

}  // namespace

namespace detail {

template <class Derived>
RNNImplBase<Derived>::RNNImplBase(const RNNOptionsBase& given) : options_base(given) {
  RNNImplBase::reset();
  if (given.dropout() > 0 && given.num_layers() == 1) {
    TORCH_WARN(name_of(cell_of(given)), ": dropout applies between layers, so non-zero dropout ",
               "expects num_layers greater than 1, but got dropout=", given.dropout());
  }
}

template <class Derived>
void RNNImplBase<Derived>::reset() {
  flat_weights_ = register_layers(*this, options_base);
  reset_parameters();
}

template <class Derived>
void RNNImplBase<Derived>::reset_parameters() {
  draw_parameters(*this, options_base.hidden_size());
}

template <class Derived>
Tensors RNNImplBase<Derived>::all_weights() const {
  return flat_weights_;
}

template <class Derived>
void RNNImplBase<Derived>::pretty_print(std::ostream& stream) const {
  const RNNOptionsBase& options = options_base;
  stream << std::boolalpha << "torch::nn::" << name_of(cell_of(options))
         << "(input_size=" << options.input_size() << ", hidden_size=" << options.hidden_size()
         << ", num_layers=" << options.num_layers() << ", bias=" << options.bias()
         << ", batch_first=" << options.batch_first() << ", dropout=" << options.dropout()
         << ", bidirectional=" << options.bidirectional();
  if (options.proj_size() > 0) stream << ", proj_size=" << options.proj_size();
  stream << ')';
}

template <class Derived>
Module::DefaultArguments RNNImplBase<Derived>::forward_defaults() const {
  return {{1, no_state(std::is_same_v<Derived, LSTMImpl>)}};
}

template <class Derived>
std::tuple<Tensor, Tensor> HiddenStateRNN<Derived>::forward(const Tensor& input, Tensor hx) {
  if (!in_call(*this)) return call_forward(*this, input, std::move(hx));
  const Run run(this->options_base, this->flat_weights_, this->is_training());
  return as_tuple<2>(run.padded(input, as_state(hx)));
}

template <class Derived>
std::tuple<PackedSequence, Tensor> HiddenStateRNN<Derived>::forward_with_packed_input(
    const PackedSequence& packed_input, Tensor hx) {
  const Run run(this->options_base, this->flat_weights_, this->is_training());
  const Tensors results = run.packed(packed_input, as_state(hx));
  return {packed_like(packed_input, results[0]), results[1]};
}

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

template class RNNImplBase<RNNImpl>;
template class RNNImplBase<GRUImpl>;
template class RNNImplBase<LSTMImpl>;
template class HiddenStateRNN<RNNImpl>;
template class HiddenStateRNN<GRUImpl>;
template class RNNCellImplBase<RNNCellImpl>;
template class RNNCellImplBase<GRUCellImpl>;
template class RNNCellImplBase<LSTMCellImpl>;

}  // namespace detail

RNNImpl::RNNImpl(const RNNOptions& given)
    : HiddenStateRNN(is_relu(given.nonlinearity()) ? common_options(kRNN_RELU, given)
                                                   : common_options(kRNN_TANH, given)),
      options(given) {}

RNNImpl::RNNImpl(int64_t input_size, int64_t hidden_size)
    : RNNImpl(RNNOptions(input_size, hidden_size)) {}

GRUImpl::GRUImpl(const GRUOptions& given)
    : HiddenStateRNN(common_options(kGRU, given)), options(given) {}

GRUImpl::GRUImpl(int64_t input_size, int64_t hidden_size)
    : GRUImpl(GRUOptions(input_size, hidden_size)) {}

LSTMImpl::LSTMImpl(const LSTMOptions& given)
    : RNNImplBase(common_options(kLSTM, given).proj_size(given.proj_size())), options(given) {}

LSTMImpl::LSTMImpl(int64_t input_size, int64_t hidden_size)
    : LSTMImpl(LSTMOptions(input_size, hidden_size)) {}

std::tuple<Tensor, std::tuple<Tensor, Tensor>> LSTMImpl::forward(const Tensor& input,
                                                                 LSTMState hx_opt) {
  if (!in_call(*this)) return call_forward(*this, input, hx_opt);
  const Run run(options_base, flat_weights_, is_training());
  const Tensors results = run.padded(input, as_state(hx_opt));
  return {results[0], {results[1], results[2]}};
}

std::tuple<PackedSequence, std::tuple<Tensor, Tensor>> LSTMImpl::forward_with_packed_input(
    const PackedSequence& packed_input, LSTMState hx_opt) {
  const Run run(options_base, flat_weights_, is_training());
  const Tensors results = run.packed(packed_input, as_state(hx_opt));
  return {packed_like(packed_input, results[0]), {results[1], results[2]}};
}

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
