#include "taper/tests/samples/sample.h"

namespace samples {
namespace {

// The layout is for the CPU, whatever the device under test is.
Tensor enter(const Tensor& strided) { return strided.cpu().to_mkldnn(); }

Tensor leave(const Tensor& result) {
  TORCH_CHECK(result.is_mkldnn(), "the result has the ", result.layout(), " layout");
  return result.to_dense();
}

Sample& add(Table& t, const char* ids, std::initializer_list<Input> inputs, const Forms& forms,
            Table::Location location = Table::Location::current()) {
  return t.add(ids, inputs, forms, location)
      .dtypes(kFullPrecision)
      .skip(kForwardMode, "mkldnn tensors have no tangents")
      .skip(kAutocast, "it corrupts its heap")
      .skip(kLibTorch, "it has no doubles in this layout", kDoubles);
}

// An expression over `m`, which is `x[0]` in the mkldnn layout.
#define ON_M(...) CALL(leave([&](Tensor m) { return __VA_ARGS__; }(enter(x[0]))))

constexpr const char* kLacksOp = "it lacks the op in this layout";
constexpr const char* kLacksGradient = "it cannot differentiate the op in this layout";

// The channels fill one block or two, and part of another.
const Input kImages{2, 19, 4, 5};

void add_conversions(Table& t) {
  add(t, "to_mkldnn to_dense", {kImages}, ON_M(m))
      .also({{1, 16, 1, 1}})
      .also({{2, 3, 2, 2}})
      .also({{5}})
      .also({{3, 4}})
      .also({{2, 3, 2, 2, 2}})
      .also({{3, 35, 17, 19}})
      .dtypes(kFloating);
  add(t, "to_mkldnn to_dense", {{}}, ON_M(m))
      .also({{0, 3, 2, 2}})
      .also({{2, 0, 2, 2}})
      .skip(kLibTorch, "it has no such tensors");
  add(t, "to_mkldnn to_dense", {kImages},
      CALL(x[0].cpu().to_mkldnn(torch::kBFloat16).to_dense(torch::kFloat)))
      .dtypes(kFloats);
  add(t, "clone contiguous", {kImages}, ON_M(m.clone().contiguous()));
  add(t, "to_dtype", {kImages}, ON_M(m.to(torch::kDouble))).skip(kLibTorch, kLacksOp);
  add(t, "copy", {kImages, kImages}, ON_M(m.copy_(enter(x[1]))))
      .skip(kLibTorchGradients, kLacksGradient);
  add(t, "copy", {kImages, {19, 1, 5}}, ON_M(m.copy_(x[1].cpu()))).skip(kLibTorch, kLacksOp);
  add(t, "copy", {kImages, kImages}, CALL(x[0].cpu().clone().copy_(enter(x[1]))))
      .skip(kLibTorch, kLacksOp);
  add(t, "zero", {kImages}, ON_M(m.zero_())).skip(kLibTorchGradients, kLacksGradient);
  add(t, "fill", {kImages}, ON_M(m.fill_(3))).skip(kLibTorch, kLacksOp);
  add(t, "reshape", {kImages}, ON_M(m.reshape({2, 5, 19, 4})));
  add(t, "flatten", {kImages}, ON_M(m.flatten(1)));
  add(t, "transpose", {kImages}, ON_M(m.transpose(1, 3))).skip(kLibTorchGradients, kLacksGradient);
  add(t, "pad", {kImages}, ON_M(torch::pad(m, {1, 2, 0, 1}, "reflect"))).skip(kLibTorch, kLacksOp);
}

void add_pointwise(Table& t) {
  add(t, "relu", {kImages}, ON_M(m.relu())).also({{3, 4}});
  add(t, "relu", {kImages}, ON_M(m.relu_()));
  add(t, "add", {kImages, kImages}, ON_M(m.add(enter(x[1]), 2))).also({{3, 4}, {3, 4}});
  add(t, "add", {kImages, kImages}, ON_M(m.add_(enter(x[1]), 2)));
  add(t, "mul", {kImages, kImages}, ON_M(m * enter(x[1])));
  for (const auto& [id, forms] : {std::pair{"tanh", ON_M(m.tanh())},
                                  {"gelu", ON_M(torch::gelu(m))},
                                  {"sigmoid", ON_M(m.sigmoid())},
                                  {"mul_scalar", ON_M(m * 3)},
                                  {"softmax", ON_M(m.softmax(1))}}) {
    add(t, id, {kImages}, forms).skip(kLibTorchGradients, kLacksGradient);
  }
  for (const auto& [id, forms] : {std::pair{"silu", ON_M(torch::silu(m))},
                                  {"leaky_relu", ON_M(torch::leaky_relu(m, 0.2))},
                                  {"log_softmax", ON_M(m.log_softmax(1))},
                                  {"sub", ON_M(m - m.tanh())}}) {
    add(t, id, {kImages}, forms).skip(kLibTorch, kLacksOp);
  }
  // The other operand is strided, or broadcasts.
  add(t, "add", {kImages, {19, 1, 1}}, ON_M(m + x[1].cpu())).skip(kLibTorch, kLacksOp);
  add(t, "add", {kImages, {1, 19, 1, 1}}, ON_M(m.add_(enter(x[1])))).skip(kLibTorch, kLacksOp);
  add(t, "add", {kImages, kImages}, CALL(x[1].cpu().clone().add_(enter(x[0]))))
      .skip(kLibTorch, kLacksOp);
  add(t, "dropout feature_dropout", {kImages},
      ON_M(torch::feature_dropout(torch::dropout(m, 0.5, false), 0.5, false)));
  add(t, "dropout feature_dropout", {kImages},
      ON_M(torch::feature_dropout(torch::dropout(m, 0.5, true), 0.5, true)))
      .random()
      .skip(kLibTorch, kLacksOp);
}

void add_convolutions(Table& t) {
  const Input filters{18, 19, 2, 3};
  add(t, "conv2d convolution", {kImages, filters, {18}},
      ON_M(torch::conv2d(m, x[1].cpu(), x[2].cpu(), {2, 1}, 1)))
      .also({{1, 3, 5, 5}, {4, 3, 3, 3}, {4}})
      .also({kImages, {33, 19, 1, 1}, {33}});
  // These are enough for Winograd's algorithm.
  add(t, "conv2d", {{4, 19, 20, 20}, between(-0.1, 0.1, {17, 19, 3, 3})},
      ON_M(torch::conv2d(m, x[1].cpu(), {}, 1, 1)))
      .loosen(4, "the gradient of the weight is a long sum");
  add(t, "conv2d", {kImages, {19, 1, 3, 3}}, ON_M(torch::conv2d(m, x[1].cpu(), {}, 1, 1, 1, 19)));
  add(t, "conv2d", {{2, 6, 5, 5}, {4, 3, 2, 2}}, ON_M(torch::conv2d(m, x[1].cpu(), {}, 1, 1, 2, 2)))
      .also({{1, 32, 3, 3}, {32, 16, 2, 2}});
  add(t, "conv2d", {kImages, filters, {18}}, ON_M(torch::conv2d(m, enter(x[1]), enter(x[2]))))
      .skip(kLibTorchGradients, kLacksGradient);
  add(t, "conv2d_padding constant_pad_nd", {kImages, filters},
      ON_M(torch::conv2d(m, x[1].cpu(), {}, 1, "same")))
      .also({{0, 19, 4, 5}, filters})
      .skip(kLibTorch, kLacksOp);
  add(t, "mkldnn_convolution", {kImages, filters, {18}},
      ON_M(torch::mkldnn_convolution(m, x[1].cpu(), x[2].cpu(), {1, 0}, {1, 2}, {1, 1}, 1)));
  add(t, "conv1d", {{2, 3, 7}, {4, 3, 2}}, ON_M(torch::conv1d(m, x[1].cpu())));
  add(t, "conv3d", {{2, 3, 3, 3, 4}, {4, 3, 2, 2, 2}}, ON_M(torch::conv3d(m, x[1].cpu())));
  add(t, "conv_transpose2d", {{2, 3, 4, 4}, {3, 5, 2, 2}},
      ON_M(torch::conv_transpose2d(m, x[1].cpu(), {}, 2)));
}

void add_layers(Table& t) {
  add(t, "linear", {{3, 5}, {4, 5}, {4}}, ON_M(torch::linear(m, x[1].cpu(), x[2].cpu())))
      .also({{2, 3, 5}, {4, 5}, {4}})
      .also({kImages, {4, 5}, {4}});
  add(t, "mkldnn_linear", {{3, 5}, {4, 5}}, ON_M(torch::mkldnn_linear(m, enter(x[1]))))
      .skip(kLibTorchGradients, kLacksGradient);

  add(t, "max_pool2d", {kImages}, ON_M(torch::max_pool2d(m, 3, 2, 1))).also({{2, 3, 3, 3}});
  add(t, "max_pool2d", {kImages}, ON_M(torch::max_pool2d(m, 2, 2, 0, 1, /*ceil_mode=*/true)));
  add(t, "avg_pool2d", {kImages},
      ON_M(torch::avg_pool2d(m, 3, 2, 1, false, /*count_include_pad=*/false)));
  add(t, "adaptive_avg_pool2d", {kImages}, ON_M(torch::adaptive_avg_pool2d(m, {2, 1})));
  add(t, "max_pool2d", {{3, 4, 4}}, ON_M(torch::max_pool2d(m, 2)))
      .also({{0, 3, 4, 4}})
      .skip(kLibTorch, "it takes only batches that are not empty");

  const Input channels{19}, means = channels.constant(), variances = positives({19}).constant();
  for (const bool training : {false, true}) {
    Sample& sample = add(t, "batch_norm", {kImages, channels, channels, means, variances},
                         ON_M(torch::batch_norm(m, x[1].cpu(), x[2].cpu(), x[3].cpu().clone(),
                                                x[4].cpu().clone(), training, 0.3, 0.01, false)));
    if (!training) sample.skip(kLibTorchGradients, kLacksGradient);
  }
}

#undef ON_M

const Registration kMkldnnSamples([](Table& t) {
  for (auto add_rows : {add_conversions, add_pointwise, add_convolutions, add_layers}) add_rows(t);
});

}  // namespace
}  // namespace samples
