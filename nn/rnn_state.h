// What recurrent layers and cells share: their state, and how they call their ops with it.
#pragma once

#include <cstdint>
#include <optional>
#include <tuple>
#include <variant>
#include <vector>

#include "taper/aten/ops/sequence/composites.h"
#include "taper/nn/rnn.h"

namespace torch::nn::detail::recurrent {

using at::composite::Cell;
using Tensors = std::vector<Tensor>;
using LSTMState = std::optional<std::tuple<Tensor, Tensor>>;

/// The tensors of a state. One that the caller leaves out has none.
Tensors as_state(const Tensor& hidden);
Tensors as_state(const LSTMState& state);

/// The default of `forward`'s second argument.
AnyValue no_state(bool is_lstm);

/// Checks a given state, or makes one of zeros. Its tensors have the `leading` sizes, and then
/// `outputs` features in the hidden one and `units` in an LSTM's memory.
Tensors initial_state(const char* name, Cell cell, Tensors state, const Tensor& input,
                      IntArrayRef leading, int64_t outputs, int64_t units);

void check_input(const char* name, const Tensor& input, int64_t min_dim, int64_t max_dim,
                 int64_t input_size);

void draw_parameters(const Module& module, int64_t hidden_size);

inline bool is_relu(const RNNOptions::nonlinearity_t& nonlinearity) {
  return std::holds_alternative<enumtype::kReLU>(nonlinearity);
}

/// Modules go through the ops, and not straight to what those are made of, so that autocast and
/// profilers see one call.
template <class Op>
Op* op_for(Cell cell, Op* with_tanh, Op* with_relu, Op* gru) {
  return cell == Cell::kGru ? gru : cell == Cell::kTanh ? with_tanh : with_relu;
}

template <class... Results>
Tensors listed(const std::tuple<Results...>& results) {
  return std::apply([](const auto&... each) { return Tensors{each...}; }, results);
}

}  // namespace torch::nn::detail::recurrent
