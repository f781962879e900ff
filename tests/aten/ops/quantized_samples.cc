#include "taper/tests/samples/sample.h"

namespace samples {
namespace {

// Quantized tensors are made from floats on the CPU, whatever the device under test is.
Sample& add(Table& t, const char* ids, std::initializer_list<Input> inputs, const Forms& forms,
            Table::Location location = Table::Location::current()) {
  return t.add(ids, inputs, forms, location).dtypes(kFloats);
}

// The integers are compared exactly, and the values that they stand for up to rounding.
std::vector<Tensor> parts(const Tensor& q) {
  if (q.qscheme() == torch::kPerTensorAffine) {
    return {q.dequantize(), q.int_repr(), torch::scalar_tensor(q.q_scale(), torch::kDouble),
            torch::scalar_tensor(q.q_zero_point(), torch::kLong)};
  }
  return {q.dequantize(), q.int_repr(), q.q_per_channel_scales(), q.q_per_channel_zero_points(),
          torch::scalar_tensor(q.q_per_channel_axis(), torch::kLong)};
}

// Inputs lie in [-2, 2], so some are clamped.
Tensor by_tensor(const Tensor& x, ScalarType dtype = torch::kQUInt8) {
  return torch::quantize_per_tensor(x.cpu(), 0.013, 100, dtype);
}

Tensor by_channel(Arguments& x, int64_t axis, ScalarType dtype = torch::kQInt8) {
  return torch::quantize_per_channel(x[0].cpu(), x[1].cpu(), x[2].cpu(), axis, dtype);
}

Tensor printed(const Tensor& q) {
  const std::string text = c10::str(q);
  return values({text.begin(), text.end()}).make(torch::kByte, 0);
}

const Input kScales = values({0.011, 0.1, 0.25}).as(torch::kDouble).constant();
const Input kZeroPoints = longs({0, 7, 100});

void add_conversions(Table& t) {
  for (const ScalarType dtype : {torch::kQUInt8, torch::kQInt8, torch::kQInt32}) {
    add(t, "quantize_per_tensor int_repr qscheme q_scale q_zero_point", {{3, 7}},
        CALL(parts(by_tensor(x[0], dtype))))
        .also({{}})
        .also({{0, 3}});
    add(t, "quantize_per_channel q_per_channel_scales q_per_channel_zero_points q_per_channel_axis",
        {{2, 3, 19}, kScales, kZeroPoints}, CALL(parts(by_channel(x, 1, dtype))))
        .also({{5, 3}, kScales.as(torch::kFloat), kZeroPoints.as(torch::kInt)});
    add(t, "dequantize", {{3, 7}}, CALL(torch::dequantize(by_tensor(x[0], dtype))));
    add(t, "dequantize", {{3, 7}, kScales, kZeroPoints},
        CALL(by_channel(x, 0, dtype).dequantize()));
  }
  add(t, "quantize_per_tensor", {{203, 301}}, CALL(parts(by_tensor(x[0]))));
  add(t, "dequantize", {Input{3, 7}.constant()}, CALL(x[0].dequantize()));
  add(t, "quantize_per_tensor_tensors", {{3, 7}, values({0.1}).constant(), longs({3})},
      CALL(parts(torch::quantize_per_tensor(x[0].cpu(), x[1].cpu(), x[2].cpu(), torch::kQInt8))));
  for (const ScalarType dtype : {torch::kQUInt8, torch::kQInt8}) {
    for (const bool reduce_range : {false, true}) {
      add(t, "quantize_per_tensor_dynamic", {between(-1, 3, {3, 7})},
          CALL(parts(torch::quantize_per_tensor_dynamic(x[0].cpu(), dtype, reduce_range))))
          .also({positives({5})})
          .also({between(-4, -1, {5})});
    }
  }
  add(t, "quantize_per_tensor_dynamic", {values({0, 0})},
      CALL(parts(torch::quantize_per_tensor_dynamic(x[0].cpu(), torch::kQUInt8, false))));
  for (const ScalarType stored : {torch::kByte, torch::kChar, torch::kInt}) {
    const Input integers = between(0, 100, {3, 4}).as(stored);
    add(t, "make_per_tensor_quantized", {integers},
        CALL(parts(torch::_make_per_tensor_quantized_tensor(x[0].cpu(), 0.1, 3))));
    add(t, "make_per_channel_quantized", {integers, kScales, kZeroPoints},
        CALL(parts(
            torch::_make_per_channel_quantized_tensor(x[0].cpu(), x[1].cpu(), x[2].cpu(), 0))));
  }
}

#define ON_Q(...) CALL(parts([](const Tensor& q) { return __VA_ARGS__; }(by_tensor(x[0]))))

void add_lowered_ops(Table& t) {
  const Input block{2, 1, 4, 5};
  add(t, "clone", {block}, ON_Q(q.clone()));
  add(t, "clone", {{3, 4}, kScales, kZeroPoints}, CALL(parts(by_channel(x, 0).clone())));
  add(t, "to to_dtype to_cpu", {block}, ON_Q(q.to(q.options()).to(torch::kQUInt8).cpu()));
  add(t, "contiguous transpose", {block}, ON_Q(q.transpose(0, 3).contiguous()));
  add(t, "relu", {block}, ON_Q(q.relu()));
  add(t, "relu", {block}, ON_Q(q.relu_()));
  add(t, "max_pool2d", {{2, 3, 5, 6}}, ON_Q(torch::max_pool2d(q, {3, 3}, {2, 2}, {1, 1}, {1, 1})));
  add(t, "view view_as", {block}, ON_Q(q.contiguous().view({8, 5}).view_as(q)));
  add(t, "reshape reshape_as", {block}, ON_Q(q.reshape({5, 8}).t().reshape_as(q)));
  add(t, "flatten", {block}, ON_Q(q.flatten(1)));
  add(t, "squeeze unsqueeze", {block}, ON_Q(q.squeeze().unsqueeze(-1)));
  add(t, "squeeze_dim permute", {block}, ON_Q(q.squeeze(1).permute({2, 0, 1})));
  add(t, "expand", {block}, ON_Q(q.expand({2, 3, 4, 5})));
  add(t, "select slice narrow", {block}, ON_Q(q.select(0, 1).slice(2, 1, 5, 2).narrow(1, 1, 2)));
  add(t, "index_select", {block, longs({3, 0, 3})},
      CALL(parts(by_tensor(x[0]).index_select(2, x[1].cpu()))));
  const Input matrix = Input{3, 4}.constant();
  add(t, "copy", {matrix, matrix}, CALL(parts(by_tensor(x[0]).copy_(x[1].cpu()))));
  add(t, "copy", {matrix, matrix},
      CALL(parts(
          by_tensor(x[0]).copy_(torch::quantize_per_tensor(x[1].cpu(), 0.1, 9, torch::kQUInt8)))));
  add(t, "equal", {matrix, matrix}, CALL(by_tensor(x[0]).equal(by_tensor(x[1]))));
  add(t, "equal", {matrix}, CALL(by_tensor(x[0]).equal(by_tensor(x[0]))));
  add(t, "quantize_per_tensor", {matrix}, CALL(printed(by_tensor(x[0]))));
  add(t, "quantize_per_channel", {matrix, kScales, kZeroPoints}, CALL(printed(by_channel(x, 0))));
}

#undef ON_Q

// LibTorch rounds the scale to a float even for doubles, so these are exact in both.
void add_fake_quantization(Table& t) {
  const auto straight_through = [](Sample& sample) -> Sample& {
    return sample.skip(kGradcheck, "the gradient is not that of a staircase");
  };
  straight_through(t.unary("fake_quantize_per_tensor_affine",
                           CALL(torch::fake_quantize_per_tensor_affine(x[0], 0.125, 3, -8, 15))))
      .skip(kSpecialValues, "LibTorch turns NaN into the lowest level");
  straight_through(
      t.add("fake_quantize_per_tensor_affine_tensors",
            {{3, 7}, values({0.125}).as(torch::kFloat).constant(), longs({3}).as(torch::kInt)},
            CALL(torch::fake_quantize_per_tensor_affine(x[0], x[1], x[2], -8, 15))))
      .skip(kAutocast, "it casts for the other overload only")
      .dtypes(kFullPrecision);
  const Input scales = values({0.125, 0.5, 0.0625}).as(torch::kFloat).constant();
  const Input zero_points = longs({0, 7, -3}).as(torch::kInt);
  straight_through(
      t.add("fake_quantize_per_channel_affine", {{2, 3, 19}, scales, zero_points},
            CALL(torch::fake_quantize_per_channel_affine(x[0], x[1], x[2], 1, -8, 15))))
      .also({{5, 3}, scales, zero_points})
      .also({{0, 3}, scales, zero_points})
      .dtypes(kFullPrecision);
}

void add_linear(Table& t) {
  const Input weight = Input{3, 19}.constant(), zeros = longs({0, 0, 0});
  add(t, "linear int8_linear", {weight, kScales, zeros, {2, 5, 19}, {3}},
      CALL(torch::linear(x[3].cpu(), by_channel(x, 0), x[4].cpu())))
      .also({weight, kScales, zeros, {19}, {3}})
      .also({weight, kScales, zeros, {0, 19}, {3}})
      .skip(kLibTorch, "its linear takes no quantized weight");
}

const Registration kQuantizedSamples([](Table& t) {
  for (auto add_rows : {add_conversions, add_lowered_ops, add_fake_quantization, add_linear}) {
    add_rows(t);
  }
});

}  // namespace
}  // namespace samples
