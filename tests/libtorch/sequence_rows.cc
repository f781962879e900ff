// Recurrent layers, packed sequences, attention and Transformers.
#include <functional>

#include "taper/tests/libtorch/rows.h"

namespace samples {
namespace {

namespace rnn = nn::utils::rnn;

// Lists the tensors of whatever a module returns.
void collect(const Tensor& tensor, Tensors& list) {
  if (tensor.defined()) list.push_back(tensor);
}
void collect(const rnn::PackedSequence& packed, Tensors& list) {
  for (const Tensor& part :
       {packed.data(), packed.batch_sizes(), packed.sorted_indices(), packed.unsorted_indices()}) {
    collect(part, list);
  }
}
template <class First, class Second>
void collect(const std::tuple<First, Second>& pair, Tensors& list) {
  collect(std::get<0>(pair), list);
  collect(std::get<1>(pair), list);
}
template <class Result>
Tensors listed(const Result& result) {
  Tensors list;
  collect(result, list);
  return list;
}

// Shows the module when new, its results and gradients, and then 20 steps of training.
Tensors study(nn::Module& module, const std::function<Tensors()>& forward) {
  Tensors results;
  append_state(module, results);
  const auto gradients = [&] {
    Tensor loss = torch::zeros({});
    for (const Tensor& result : forward()) {
      if (result.requires_grad()) loss = loss + (result + 0.5).sin().mean();
    }
    return torch::autograd::grad({loss}, module.parameters());
  };
  for (const Tensor& gradient : gradients()) results.push_back(gradient);

  torch::optim::SGD optimizer(module.parameters(), 0.02);
  for (int step = 0; step < 20; ++step) {
    const Tensors slopes = gradients();
    Tensors parameters = module.parameters();
    for (size_t i = 0; i < slopes.size(); ++i) parameters[i].mutable_grad() = slopes[i];
    optimizer.step();
  }
  append_state(module, results);
  for (const Tensor& result : forward()) results.push_back(result);
  return results;
}

template <class Holder, class... Inputs>
Tensors run(Holder module, const Inputs&... inputs) {
  return study(*module, [&] { return listed(module->forward(inputs...)); });
}

template <class Holder, class... State>
Tensors run_packed(Holder module, const Tensor& padded, const State&... state) {
  return study(*module, [&] {
    return listed(module->forward_with_packed_input(
        rnn::pack_padded_sequence(padded, torch::tensor({2, 4, 1}), false, false), state...));
  });
}

template <class Holder>
Holder evaluating(Holder module) {
  module->eval();
  return module;
}

template <class Holder>
Holder redrawn(Holder module) {
  module->reset_parameters();
  return module;
}

template <class Holder>
Holder cloned(Holder module) {
  return Holder(std::dynamic_pointer_cast<typename Holder::Impl>(module->clone()));
}

Sample& row(Table& t, std::initializer_list<Input> inputs, const Forms& forms,
            Table::Location location = Table::Location::current()) {
  return add(t, inputs, forms, location).skip(kNodeNames, "The graph has other nodes.");
}

Sample& recurrent(Table& t, std::initializer_list<Input> inputs, const Forms& forms,
                  Table::Location location = Table::Location::current()) {
  return row(t, inputs, forms, location).skip(kAutocast, kNarrowsInside);
}

#define RUN(...) CALL(run(__VA_ARGS__))

void add_recurrent_layers(Table& t) {
  const Input steps{4, 3, 5};
  recurrent(t, {steps}, RUN(nn::RNN(5, 2), x[0]));
  recurrent(t, {steps}, RUN(redrawn(nn::GRU(5, 2)), x[0]));
  recurrent(t, {steps}, RUN(cloned(nn::LSTM(5, 2)), x[0]));
  for (bool bias : {false, true}) {
    const auto deep = [bias](auto options) {
      return options.num_layers(2).bidirectional(true).bias(bias).batch_first(bias);
    };
    const int64_t batch = bias ? 4 : 3;
    recurrent(t, {steps, {4, batch, 2}},
              RUN(nn::RNN(deep(nn::RNNOptions(5, 2).nonlinearity(torch::kReLU))), x[0], x[1]));
    recurrent(t, {steps, {4, batch, 2}}, RUN(nn::GRU(deep(nn::GRUOptions(5, 2))), x[0], x[1]));
    recurrent(
        t, {steps, {4, batch, 2}, {4, batch, 3}},
        RUN(nn::LSTM(deep(nn::LSTMOptions(5, 3).proj_size(2))), x[0], std::tuple(x[1], x[2])));
    recurrent(t, {steps, {4, 3, 2}},
              CALL(run_packed(nn::GRU(deep(nn::GRUOptions(5, 2))), x[0], x[1])));
    recurrent(
        t, {steps, {4, 3, 2}, {4, 3, 2}},
        CALL(run_packed(nn::LSTM(deep(nn::LSTMOptions(5, 2))), x[0], std::tuple(x[1], x[2]))));
  }
  recurrent(t, {steps}, CALL(run_packed(nn::RNN(5, 2), x[0])));
  recurrent(t, {steps},
            RUN(evaluating(nn::GRU(nn::GRUOptions(5, 2).num_layers(2).dropout(0.3))), x[0]));
  recurrent(t, {steps}, RUN(nn::LSTM(nn::LSTMOptions(5, 2).num_layers(2).dropout(1)), x[0]));
  recurrent(t, {}, CALL(nn::LSTM(nn::LSTMOptions(2, 3).bidirectional(true))->all_weights()));
}

void add_cells(Table& t) {
  const Input input{3, 5}, state{3, 2};
  recurrent(t, {input}, RUN(nn::RNNCell(5, 2), x[0]));
  recurrent(t, {input, state},
            RUN(nn::RNNCell(nn::RNNCellOptions(5, 2).bias(false).nonlinearity(torch::kReLU)), x[0],
                x[1]));
  recurrent(t, {input, state}, RUN(nn::GRUCell(5, 2), x[0], x[1])).also({{5}, {2}});
  recurrent(t, {input, state}, RUN(nn::GRUCell(nn::GRUCellOptions(5, 2).bias(false)), x[0], x[1]));
  recurrent(t, {input}, RUN(nn::LSTMCell(5, 2), x[0]));
  recurrent(t, {input, state, state},
            RUN(nn::LSTMCell(nn::LSTMCellOptions(5, 2).bias(false)), x[0], std::tuple(x[1], x[2])))
      .also({{5}, {2}, {2}});
}

void add_packing(Table& t) {
  row(t, {{3, 2}, {2, 2}, {2, 2}}, CALL(listed(rnn::pack_sequence(x.inputs))));
  row(t, {{1, 2}, {3, 2}, {1, 2}}, CALL(listed(rnn::pack_sequence(x.inputs, false))));
  row(t, {{1, 2}, {3, 2}}, CALL(rnn::pad_sequence(x.inputs, true, 7, "left")));
  row(t, {indices({5}, 5)}, CALL(rnn::invert_permutation(x[0])));
  for (bool batch_first : {false, true}) {
    row(t, {{3, 3, 2}},
        CALL(rnn::pad_packed_sequence(
            rnn::pack_padded_sequence(x[0], torch::tensor({1, 3, 2}), batch_first, false),
            !batch_first, -1, 5)));
  }
}

Tensor last_key_padded(int64_t keys) {
  return torch::arange(2 * keys).view({2, keys}).eq(2 * keys - 1);
}

void add_attention(Table& t) {
  using nn::MultiheadAttention;
  using Options = nn::MultiheadAttentionOptions;
  const Input query{3, 2, 4}, key{5, 2, 4};
  row(t, {query}, RUN(MultiheadAttention(4, 2), x[0], x[0], x[0]));
  row(t, {query, key},
      RUN(MultiheadAttention(Options(4, 1).bias(false)), x[0], x[1], x[1], Tensor(), false));
  row(t, {query, {5, 2, 3}, {5, 2, 3}},
      RUN(evaluating(MultiheadAttention(Options(4, 2).kdim(3).vdim(3).dropout(0.5))), x[0], x[1],
          x[2]));
  for (int extras = 0; extras < 4; ++extras) {
    row(t, {query, key, key, {3, 5}},
        RUN(MultiheadAttention(Options(4, 2).add_bias_kv(extras & 1).add_zero_attn(extras & 2)),
            x[0], x[1], x[2], last_key_padded(5), true, x[3], extras < 2));
  }
  row(t, {query, key, {12, 4}, {12}, {4, 4}, {4, 6, 2}, {4, 6, 2}},
      CALL(F::multi_head_attention_forward(
          x[0], x[1], x[1],
          F::MultiheadAttentionForwardFuncOptions(4, 2, x[2], x[3], {}, {}, true, 0, x[4], {})
              .static_k(x[5])
              .static_v(x[6])
              .key_padding_mask(last_key_padded(6)))));
}

void add_transformers(Table& t) {
  const Input source{5, 2, 4}, target{3, 2, 4};
  const auto small = [](auto options) { return options.dim_feedforward(6).dropout(0); };
  const auto encoding = [small] { return small(nn::TransformerEncoderLayerOptions(4, 2)); };
  const auto decoding = [small] { return small(nn::TransformerDecoderLayerOptions(4, 2)); };
  const auto norm = [] { return nn::AnyModule(nn::LayerNorm(nn::LayerNormOptions({4}))); };
  const auto causal = nn::TransformerImpl::generate_square_subsequent_mask;

  row(t, {source},
      RUN(nn::TransformerEncoderLayer(encoding()), x[0], causal(5), last_key_padded(5)));
  row(t, {source},
      RUN(evaluating(nn::TransformerEncoderLayer(encoding().dropout(0.2).activation(
              [](const Tensor& input) { return input.tanh(); }))),
          x[0]));
  row(t, {target, source, {3, 5}},
      RUN(redrawn(nn::TransformerDecoderLayer(decoding().activation(torch::kGELU))), x[0], x[1],
          causal(3), x[2], last_key_padded(3), last_key_padded(5)));
  row(t, {source}, RUN(nn::TransformerEncoder(nn::TransformerEncoderLayer(encoding()), 2), x[0]));
  row(t, {source},
      RUN(redrawn(
              nn::TransformerEncoder(nn::TransformerEncoderOptions(encoding(), 2).norm(norm()))),
          x[0], causal(5)));
  row(t, {target, source},
      RUN(cloned(nn::TransformerDecoder(nn::TransformerDecoderOptions(decoding(), 2).norm(norm()))),
          x[0], x[1], causal(3)));
  row(t, {source, target, {5, 5}, {3, 5}},
      RUN(nn::Transformer(small(nn::TransformerOptions(4, 2, 2, 1))), x[0], x[1], x[2], causal(3),
          x[3], last_key_padded(5), last_key_padded(3), last_key_padded(5)));
  row(t, {source, target},
      RUN(cloned(nn::Transformer(
              small(nn::TransformerOptions(4, 1, 1, 1))
                  .activation(torch::kGELU)
                  .custom_encoder(nn::AnyModule(nn::TransformerEncoderLayer(encoding()))))),
          x[0], x[1]));
}

const Registration kSequences([](Table& t) {
  for (auto add_rows :
       {add_recurrent_layers, add_cells, add_packing, add_attention, add_transformers}) {
    add_rows(t);
  }
});

}  // namespace
}  // namespace samples
