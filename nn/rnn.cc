#include "taper/nn/rnn.h"

#include <ostream>
#include <string>
#include <type_traits>
#include <utility>

#include "taper/aten/ops/functions.h"
#include "taper/aten/ops/sequence/composites.h"
#include "taper/aten/ops/sequence/ops.gen.h"
#include "taper/nn/rnn_state.h"

namespace torch::nn {
namespace {

namespace ops = at::internal;
using namespace detail::recurrent;
using at::composite::as_tuple;
using at::composite::Recurrence;
using detail::RNNOptionsBase;
using utils::rnn::PackedSequence;

Cell cell_of(const RNNOptionsBase& options) {
  constexpr Cell kCells[] = {Cell::kLstm, Cell::kGru, Cell::kTanh, Cell::kRelu};
  return kCells[options.mode().index()];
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

const char* name_of(Cell cell) {
  return cell == Cell::kLstm ? "LSTM" : cell == Cell::kGru ? "GRU" : "RNN";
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

template class RNNImplBase<RNNImpl>;
template class RNNImplBase<GRUImpl>;
template class RNNImplBase<LSTMImpl>;
template class HiddenStateRNN<RNNImpl>;
template class HiddenStateRNN<GRUImpl>;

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

}  // namespace torch::nn
