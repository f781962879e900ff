#include <cmath>
#include <vector>

#include "taper/tests/samples/sample.h"

namespace samples {
namespace {

using Tensors = std::vector<Tensor>;

Sample& add(Table& t, const std::string& ids, std::initializer_list<Input> inputs,
            const Forms& forms, Table::Location location = Table::Location::current()) {
  return t.add(ids, inputs, forms, location).skip(kNodeNames, "The graph has other nodes.");
}

Input weight(IntArrayRef sizes) { return between(-0.7, 0.7, sizes); }

Tensors inputs_from(Arguments& x, size_t first) {
  return {x.inputs.begin() + first, x.inputs.end()};
}

// These decide shapes, so they stay on the CPU whatever the device under test is.
Tensor counts(const std::vector<int64_t>& values) { return torch::tensor(values, torch::kLong); }

Sample& recurrent(Table& t, const std::string& ids, std::initializer_list<Input> inputs,
                  const Forms& forms, Table::Location location = Table::Location::current()) {
  return add(t, ids, inputs, forms, location).skip(kAutocast, kNarrowsInside);
}

template <class Padded, class Packed, class Step>
void add_cell(Table& t, const std::string& id, int64_t gates, Padded padded, Packed packed,
              Step step) {
  const Input ih = weight({2 * gates, 3}), hh = weight({2 * gates, 2}), bias = weight({2 * gates});
  recurrent(t, id, {{3, 2, 3}, {1, 2, 2}, ih, hh, bias, bias},
            CALL(padded(x[0], x[1], inputs_from(x, 2), true, 1, 0.0, false, false, false)))
      .also({{1, 2, 3}, {1, 2, 2}, ih, hh, bias, bias});
  recurrent(t, id, {{2, 3, 3}, {2, 2, 2}, ih, hh, hh, hh},
            CALL(padded(x[0], x[1], inputs_from(x, 2), false, 2, 0.5, false, false, true)));
  recurrent(
      t, id + "_packed", {{7, 3}, {2, 3, 2}, ih, hh, ih, hh},
      CALL(packed(x[0], counts({3, 2, 1, 1}), x[1], inputs_from(x, 2), false, 1, 0.0, true, true)));
  recurrent(t, id + "_cell", {{2, 3}, {2, 2}, ih, hh, bias, bias},
            CALL(step(x[0], x[1], x[2], x[3], x[4], x[5])));
  recurrent(t, id + "_cell", {{2, 3}, {2, 2}, ih, hh, bias},
            CALL(step(x[0], x[1], x[2], x[3], std::nullopt, x[4])));
}

#define OVERLOADS(name) [](const auto&... arguments) { return torch::name(arguments...); }

void add_recurrences(Table& t) {
  add_cell(t, "rnn_tanh", 1, OVERLOADS(rnn_tanh), OVERLOADS(rnn_tanh), OVERLOADS(rnn_tanh_cell));
  add_cell(t, "rnn_relu", 1, OVERLOADS(rnn_relu), OVERLOADS(rnn_relu), OVERLOADS(rnn_relu_cell));
  add_cell(t, "gru", 3, OVERLOADS(gru), OVERLOADS(gru), OVERLOADS(gru_cell));

  const Input ih = weight({8, 3}), hh = weight({8, 2}), bias = weight({8});
  recurrent(
      t, "lstm", {{3, 2, 3}, {1, 2, 2}, {1, 2, 2}, ih, hh, bias, bias},
      CALL(torch::lstm(x[0], {x[1], x[2]}, inputs_from(x, 3), true, 1, 0, true, false, false)));
  recurrent(
      t, "lstm", {{2, 3, 3}, {1, 2, 1}, {1, 2, 2}, ih, weight({8, 1}), weight({1, 2})},
      CALL(torch::lstm(x[0], {x[1], x[2]}, inputs_from(x, 3), false, 1, 0, true, false, true)));
  recurrent(t, "lstm_packed", {{5, 3}, {2, 2, 2}, {2, 2, 2}, ih, hh, ih, hh},
            CALL(torch::lstm(x[0], counts({2, 2, 1}), {x[1], x[2]}, inputs_from(x, 3), false, 1, 0,
                             true, true)));
  recurrent(t, "lstm_cell", {{2, 3}, {2, 2}, {2, 2}, ih, hh, bias, bias},
            CALL(torch::lstm_cell(x[0], {x[1], x[2]}, x[3], x[4], x[5], x[6])));
}

// The second result is on the CPU, where the checks expect the device under test.
Tensors on_device(const std::tuple<Tensor, Tensor>& results) {
  return {std::get<0>(results), std::get<1>(results).to(std::get<0>(results).device())};
}

void add_packing(Table& t) {
  for (bool batch_first : {false, true}) {
    add(t, "_pack_padded_sequence", {{3, 3, 2}},
        CALL(on_device(torch::_pack_padded_sequence(x[0], counts({3, 1, 1}), batch_first))))
        .also({{3, 3}})
        .dtypes(kAllTypes | kComplex)
        .skip(kLibTorch, "LibTorch cannot record it.", kComplex);
    for (int64_t total_length : {-1, 4}) {
      add(t, "_pad_packed_sequence", {{6, 2}},
          CALL(on_device(
              torch::_pad_packed_sequence(x[0], counts({3, 2, 1}), batch_first, 1, total_length))))
          .dtypes(kAllTypes | kComplex);
    }
    for (const char* side : {"left", "right"}) {
      add(t, "pad_sequence", {{1, 2}, {3, 2}, {2, 2}},
          CALL(torch::pad_sequence(x.inputs, batch_first, 1, side)))
          .also({{2}, {0}, {3}})
          .dtypes(kAllTypes | kComplex);
    }
  }
}

void add_attention(Table& t) {
  const std::string id = "scaled_dot_product_attention";
  const auto attend = OVERLOADS(scaled_dot_product_attention);
  const Input query{2, 2, 3, 2}, key{2, 2, 4, 2};
  for (bool is_causal : {false, true}) {
    add(t, id, {query, key, key}, CALL(attend(x[0], x[1], x[2], std::nullopt, 0.0, is_causal)))
        .also({{4, 2}, {3, 2}, {3, 5}})
        .also({{2, 1, 3, 2}, {2, 4, 2}, {4, 3}})
        .also({{3, 2, 150, 9}, {3, 2, 131, 9}, {3, 2, 131, 20}})
        .also({{1, 1, 81, 70}, {1, 1, 600, 70}, {1, 1, 600, 1}})
        .also({{2, 2, 1, 9}, {2, 2, 300, 9}, {2, 2, 300, 9}})
        .also({{2, 1, 2, 3, 2}, {3, 2, 4, 2}, {2, 1, 1, 4, 1}})
        .also({{3, 2}, {0, 2}, {0, 2}})
        .also({{0, 3, 2}, {0, 4, 2}, {0, 4, 2}});
  }
  const Input second_row_hidden =
      Input{3, 4}.holding({0, 1, -INFINITY, 2, -INFINITY, -INFINITY, -INFINITY, -INFINITY});
  add(t, id, {query, key, key, mask({3, 4})}, CALL(attend(x[0], x[1], x[2], x[3], 0.0, false, 0.3)))
      .also({query, key, key, mask({2, 1, 1, 4})})
      .also({query, key, key, {2, 3, 4}})
      .also({query, key, key, Input{3, 1}.constant()})
      .also({{2, 3, 90, 9}, {2, 3, 77, 9}, {2, 3, 77, 9}, mask({2, 1, 90, 77})})
      .also({query, key, key, second_row_hidden.constant()});
  add(t, id, {{2, 4, 2, 2}, key, key, mask({4, 2, 4})},
      CALL(attend(x[0], x[1], x[2], x[3], 0.0, false, std::nullopt, true)))
      .also({{4, 2, 2}, {1, 3, 2}, {2, 3, 3}, {2, 3}})
      .also({{6, 2, 2}, {2, 3, 2}, {3, 3, 1}, mask({3})})
      .also({{2, 4, 70, 9}, {2, 2, 66, 9}, {2, 2, 66, 9}, mask({2, 1, 1, 66})});
  add(t, id, {query, key, key}, CALL(attend(x[0], x[1], x[2], std::nullopt, 0.4)))
      .random()
      .skip(kLibTorch, "Dropout masks differ.");
}

const Registration kSequence([](Table& t) {
  add_recurrences(t);
  add_packing(t);
  add_attention(t);
});

}  // namespace
}  // namespace samples
