// Scaling a test's case would give these ops windows, filters or states that no model has.
#include <array>
#include <string>

#include "taper/benchmarks/sweep/sizes.h"

namespace samples {
namespace {

/// Adds a row with the inputs that `inputs_for` gives for each of three sizes.
template <class Size, class InputsFor>
void add(Table& t, const std::string& op, const std::array<Size, 3>& sizes,
         const InputsFor& inputs_for, const Forms& forms) {
  Sample& row = t.add(op, {}, forms);
  row.cases.clear();
  for (const Size& size : sizes) row.cases.push_back({inputs_for(size)});
}

struct Images {
  int64_t batch, channels, side;

  Input with_dims(size_t dims) const {
    // Lines and volumes have about as many elements as the images.
    const int64_t length = dims == 1 ? side * side : dims == 2 ? side : side / 3 + 2;
    std::vector<int64_t> sizes = {batch, channels};
    sizes.resize(2 + dims, length);
    return Input(sizes);
  }
};
constexpr std::array<Images, 3> kImages = {{{1, 4, 8}, {2, 16, 18}, {8, 64, 34}}};

using Inputs = std::vector<Input>;

void add_convolutions(Table& t) {
  const auto add_filter = [&](const char* op, size_t dims, int64_t width, const Forms& forms) {
    const auto inputs = [=](Images images) {
      std::vector<int64_t> filter = {images.channels, images.channels};
      filter.resize(2 + dims, width);
      return Inputs{images.with_dims(dims), Input(filter), {images.channels}};
    };
    add(t, op, kImages, inputs, forms);
  };
  add_filter("conv1d", 1, 5, CALL(torch::conv1d(x[0], x[1], x[2], 1, 2)));
  add_filter("conv2d", 2, 1, CALL(torch::conv2d(x[0], x[1], x[2])));
  add_filter("conv2d", 2, 3, CALL(torch::conv2d(x[0], x[1], x[2], 1, 1)));
  add_filter("conv2d", 2, 3, CALL(torch::conv2d(x[0], x[1], x[2], 2, 1)));
  add_filter("conv2d", 2, 5, CALL(torch::conv2d(x[0], x[1], x[2], 1, 2)));
  add_filter("conv3d", 3, 3, CALL(torch::conv3d(x[0], x[1], x[2], 1, 1)));
  add_filter("conv1d_padding", 1, 3, CALL(torch::conv1d(x[0], x[1], x[2], 1, "same")));
  add_filter("conv2d_padding", 2, 3, CALL(torch::conv2d(x[0], x[1], x[2], 1, "same", 2)));
  add_filter("conv3d_padding", 3, 1, CALL(torch::conv3d(x[0], x[1], x[2], 1, "valid")));
  add_filter("conv_transpose1d", 1, 4, CALL(torch::conv_transpose1d(x[0], x[1], x[2], 2, 1)));
  add_filter("conv_transpose2d", 2, 4, CALL(torch::conv_transpose2d(x[0], x[1], x[2], 2, 1)));
  add_filter("conv_transpose3d", 3, 2, CALL(torch::conv_transpose3d(x[0], x[1], x[2], 2)));
  const auto depthwise = [](Images i) { return Inputs{i.with_dims(2), {i.channels, 1, 3, 3}}; };
  add(t, "convolution", kImages, depthwise,
      CALL(torch::convolution(x[0], x[1], {}, 1, 1, 1, false, 0, x[0].size(1))));
}

void add_windows(Table& t) {
  const auto add_window = [&](const char* op, size_t dims, const Forms& forms) {
    add(t, op, kImages, [=](Images images) { return Inputs{images.with_dims(dims)}; }, forms);
  };
  add_window("max_pool1d", 1, CALL(torch::max_pool1d(x[0], 2)));
  add_window("max_pool2d", 2, CALL(torch::max_pool2d(x[0], 2)));
  add_window("max_pool2d", 2, CALL(torch::max_pool2d(x[0], 3, 2, 1)));
  add_window("max_pool3d", 3, CALL(torch::max_pool3d(x[0], 2)));
  add_window("avg_pool1d", 1, CALL(torch::avg_pool1d(x[0], 2)));
  add_window("avg_pool2d", 2, CALL(torch::avg_pool2d(x[0], 2)));
  add_window("avg_pool2d", 2, CALL(torch::avg_pool2d(x[0], 3, 1, 1)));
  add_window("avg_pool3d", 3, CALL(torch::avg_pool3d(x[0], 2)));
  add_window("adaptive_avg_pool2d", 2, CALL(torch::adaptive_avg_pool2d(x[0], {1, 1})));
  add_window("adaptive_avg_pool2d", 2, CALL(torch::adaptive_avg_pool2d(x[0], {7, 7})));
  add_window("adaptive_max_pool2d", 2, CALL(torch::adaptive_max_pool2d(x[0], {7, 7})));
  add_window("upsample_nearest2d", 2,
             CALL(torch::upsample_nearest2d(x[0], {2 * x[0].size(2), 2 * x[0].size(3)})));
  add_window("upsample_bilinear2d", 2,
             CALL(torch::upsample_bilinear2d(x[0], {2 * x[0].size(2), 2 * x[0].size(3)}, false)));
  add_window("im2col", 2, CALL(torch::im2col(x[0], {3, 3}, {1, 1}, {1, 1}, {1, 1})));
  const auto warped = [](Images i) {
    return Inputs{i.with_dims(2), between(-1, 1, {i.batch, i.side, i.side, 2})};
  };
  add(t, "grid_sampler", kImages, warped, CALL(torch::grid_sampler(x[0], x[1], 0, 0, false)));
  add_window("pixel_shuffle", 2, CALL(torch::pixel_shuffle(x[0], 2)));
}

void add_norms(Table& t) {
  const auto channels = [](Images i) { return Inputs{i.with_dims(2), {i.channels}, {i.channels}}; };
  add(t, "batch_norm", kImages, channels,
      CALL(torch::batch_norm(x[0], x[1], x[2], {}, {}, true, 0.1, 1e-5, true)));
  add(t, "instance_norm", kImages, channels,
      CALL(torch::instance_norm(x[0], x[1], x[2], {}, {}, true, 0.1, 1e-5, true)));
  add(t, "group_norm", kImages, channels, CALL(torch::group_norm(x[0], 4, x[1], x[2])));
  constexpr std::array<int64_t, 3> kWidths = {8, 64, 768};
  const auto rows = [](int64_t n) { return Inputs{{n, n}, {n}, {n}}; };
  add(t, "layer_norm", kWidths, rows, CALL(torch::layer_norm(x[0], x[1].sizes(), x[1], x[2])));
  add(t, "rms_norm", kWidths, rows, CALL(torch::rms_norm(x[0], x[1].sizes(), x[1])));
}

void add_sequences(Table& t) {
  constexpr std::array<int64_t, 3> kLengths = {8, 100, 1000};
  const auto heads = [](int64_t n) { return Inputs(3, {2, 4, n, std::min<int64_t>(n, 64)}); };
  for (bool is_causal : {false, true}) {
    add(t, "scaled_dot_product_attention", kLengths, heads,
        CALL(torch::scaled_dot_product_attention(x[0], x[1], x[2], {}, 0.0, is_causal)));
  }
  constexpr std::array<int64_t, 3> kWidths = {8, 48, 256};
  const auto layer = [](int64_t gates) {
    return [gates](int64_t n) {
      const Input weight = between(-0.1, 0.1, {gates * n, n}), bias{gates * n};
      return Inputs{{n / 4, n / 4, n}, {1, n / 4, n}, weight, weight, bias, bias};
    };
  };
  add(t, "rnn_tanh", kWidths, layer(1),
      CALL(torch::rnn_tanh(x[0], x[1], {x[2], x[3], x[4], x[5]}, true, 1, 0, true, false, false)));
  add(t, "gru", kWidths, layer(3),
      CALL(torch::gru(x[0], x[1], {x[2], x[3], x[4], x[5]}, true, 1, 0, true, false, false)));
  add(t, "lstm", kWidths, layer(4),
      CALL(torch::lstm(x[0], {x[1], x[1]}, {x[2], x[3], x[4], x[5]}, true, 1, 0, true, false,
                       false)));
}

/// A test's indices would stay within its few rows or classes.
void add_lookups(Table& t) {
  constexpr std::array<int64_t, 3> kSides = {8, 64, 724};
  const auto by_row = [](int64_t n) { return Inputs{{n, n}, indices({n}, n)}; };
  const auto by_element = [](int64_t n) { return Inputs{{n, n}, indices({n, n}, n), {n, n}}; };
  add(t, "embedding", kSides, by_row, CALL(torch::embedding(x[0], x[1])));
  add(t, "cross_entropy_loss", kSides, by_row, CALL(torch::cross_entropy_loss(x[0], x[1])));
  add(t, "nll_loss", kSides, by_row, CALL(torch::nll_loss(x[0], x[1])));
  add(t, "index", kSides, by_row, CALL(x[0].index({x[1]})));
  for (int64_t dim : {0, 1}) {
    add(t, "index_select", kSides, by_row, CALL(x[0].index_select(dim, x[1])));
    add(t, "index_add", kSides, by_row, CALL(x[0].index_add(dim, x[1], x[0])));
    add(t, "gather", kSides, by_element, CALL(x[0].gather(dim, x[1])));
    add(t, "scatter_add", kSides, by_element, CALL(x[0].scatter_add(dim, x[1], x[2])));
  }
}

}  // namespace

const std::deque<Sample>& sized_rows() {
  static const Table table = [] {
    Table rows;
    for (auto add_rows : {add_convolutions, add_windows, add_norms, add_sequences, add_lookups}) {
      add_rows(rows);
    }
    return rows;
  }();
  return table.samples();
}

}  // namespace samples
