#include "taper/aten/cpu/convolution/onednn.h"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <string_view>
#include <tuple>
#include <vector>

#include "taper/aten/core/error.h"
#include "taper/aten/core/parallel.h"
#include "taper/aten/core/recent_cache.h"
#include "taper/aten/cpu/convolution/onednn_primitive.h"

namespace at::cpu::onednn {
namespace {

using Dims = dnnl::memory::dims;
using Layout = dnnl::memory::desc;
using Tag = dnnl::memory::format_tag;
using Type = dnnl::memory::data_type;
using Ready = std::shared_ptr<const ReadyPrimitive>;

enum class Pass : uint8_t { kForward, kForwardWithBias, kGradInput };

/// `leading` followed by `extents`, whose depth is dropped where it plays no part.
Dims dims_of(const ConvProblem& p, Dims leading, const Extents& extents) {
  const bool is_flat = p.input[0] == 1 && p.output[0] == 1 && p.kernel[0] == 1 && p.padding[0] == 0;
  leading.insert(leading.end(), extents.begin() + (is_flat ? 1 : 0), extents.end());
  return leading;
}

Layout contiguous(Type type, const Dims& sizes) {
  Dims strides(sizes.size(), 1);
  for (size_t i = sizes.size() - 1; i > 0; --i) strides[i - 1] = strides[i] * sizes[i];
  return {sizes, type, strides};
}

Layout images(const ConvProblem& p, Type type, int64_t channels, const Extents& extents) {
  const Dims sizes = dims_of(p, {p.batch, channels}, extents);
  if (p.block != 0) return {sizes, type, p.block == 16 ? Tag::nChw16c : Tag::nChw8c};
  if (!p.channels_last) return contiguous(type, sizes);
  return {sizes, type, sizes.size() == 4 ? Tag::nhwc : Tag::ndhwc};
}

Layout filters(const ConvProblem& p, Type type) {
  Dims leading = {p.out_channels / p.groups, p.in_channels / p.groups};
  if (p.groups > 1) leading.insert(leading.begin(), p.groups);
  return contiguous(type, dims_of(p, leading, p.kernel));
}

/// Null if oneDNN has no fast code for the pass.
Ready prepare(const ConvProblem& p, Type type, Pass pass) {
  const Layout input = images(p, type, p.in_channels, p.input);
  const Layout output = images(p, type, p.out_channels, p.output);
  const Layout weight = filters(p, type);
  const Layout bias =
      pass == Pass::kForwardWithBias ? contiguous(type, {p.out_channels}) : Layout();
  // oneDNN has fast code for channels-last and blocked images as they are. Other layouts are its
  // choice, and so is that of an input which would be mostly padding, such as a colour image.
  const auto any = [=](const Layout& ours) { return Layout(ours.get_dims(), type, Tag::any); };
  const bool is_native = p.channels_last || p.block != 0;
  const Layout src = is_native && p.in_channels >= p.block ? input : any(input);
  const Layout dst = is_native ? output : any(output);

  Extents gaps, padding_after;
  for (int dim = 0; dim < 3; ++dim) {
    gaps[dim] = p.dilation[dim] - 1;
    padding_after[dim] = std::max<int64_t>(0, p.reach(dim) - p.padding[dim] - p.input[dim]);
  }
  const Dims stride = dims_of(p, {}, p.stride), dilation = dims_of(p, {}, gaps);
  const Dims before = dims_of(p, {}, p.padding), after = dims_of(p, {}, padding_after);

  const auto ready = [](const dnnl::primitive_desc& description,
                        const std::vector<ReadyPrimitive::Operand>& operands) -> Ready {
    // Its fallbacks, which unfold patches or loop plainly, are slower than ours.
    const std::string_view name = description.impl_info_str();
    if (name.starts_with("ref") || name.find("gemm:") != std::string_view::npos) return nullptr;
    return std::make_shared<ReadyPrimitive>(description, operands);
  };
  constexpr auto kDirect = dnnl::algorithm::convolution_direct;
  const dnnl::convolution_forward::primitive_desc forward(
      engine(), dnnl::prop_kind::forward_training, kDirect, src, any(weight), bias, dst, stride,
      dilation, before, after, user_scratchpad());
  if (pass == Pass::kGradInput) {
    return ready(dnnl::convolution_backward_data::primitive_desc(
                     engine(), kDirect, src, any(weight), dst, stride, dilation, before, after,
                     forward, user_scratchpad()),
                 {{DNNL_ARG_DIFF_SRC, input, true},
                  {DNNL_ARG_DIFF_DST, output},
                  {DNNL_ARG_WEIGHTS, weight}});
  }
  std::vector<ReadyPrimitive::Operand> operands = {
      {DNNL_ARG_DST, output, true}, {DNNL_ARG_SRC, input}, {DNNL_ARG_WEIGHTS, weight}};
  if (pass == Pass::kForwardWithBias) operands.push_back({DNNL_ARG_BIAS, bias});
  return ready(forward, operands);
}

/// Whether the problem is within what oneDNN accepts and its 32-bit offsets can address.
bool is_in_range(const ConvProblem& p) {
  constexpr int64_t kMaxElements = 1 << 28;
  for (int dim = 0; dim < 3; ++dim) {
    // oneDNN infers the output's size, so the input may not have room for another position. Windows
    // that lie wholly in the padding are beyond several of its kernels.
    const int64_t after = p.reach(dim) - p.padding[dim] - p.input[dim];
    const int64_t window = (p.kernel[dim] - 1) * p.dilation[dim] + 1;
    if (after <= -p.stride[dim] || std::max(after, p.padding[dim]) >= window ||
        p.reach(dim) > kMaxElements) {
      return false;
    }
  }
  return p.in_channels * volume(p.input) < kMaxElements &&
         p.out_channels * volume(p.output) < kMaxElements &&
         p.out_channels * p.patch_size() < kMaxElements && p.batch < kMaxElements;
}

/// oneDNN adds an element's terms one after another in float, which suits only short sums.
bool stays_accurate(const ConvProblem& p, Pass pass) {
  constexpr int64_t kMaxTerms = 8192;
  const int64_t channels = pass == Pass::kGradInput ? p.out_channels : p.in_channels;
  return channels / p.groups * volume(p.kernel) <= kMaxTerms;
}

bool run(const ConvProblem& problem, Type type, Pass pass,
         std::initializer_list<const void*> data) {
  if (!is_in_range(problem) || !stays_accurate(problem, pass)) return false;
  // oneDNN's own cache spares only the generation of code, not the search for an implementation and
  // its reorders. This one is never destroyed, like the engine.
  static auto* const kCache = new RecentCache<std::tuple<ConvProblem, Type, Pass, int>, Ready>(512);
  init_num_threads();
  try {
    const Ready primitive = kCache->get({problem, type, pass, planned_threads()},
                                        [&] { return prepare(problem, type, pass); });
    if (primitive) primitive->run(data);
    return primitive != nullptr;
  } catch (const dnnl::error& error) {
    TORCH_CHECK(error.status == dnnl_unimplemented, "convolution: oneDNN failed: ", error.what());
    return false;
  }
}

template <class T>
bool run(const ConvProblem& problem, Type type, const ConvForward<T>& operands) {
  const auto [output, input, weight, bias] = operands;
  return run(problem, type, bias ? Pass::kForwardWithBias : Pass::kForward,
             {output, input, weight, bias});
}

template <class T>
bool run(const ConvProblem& problem, Type type, const ConvBackward<T>& operands) {
  return run(problem, type, Pass::kGradInput,
             {operands.grad_input, operands.grad_output, operands.weight});
}

}  // namespace

bool forward(const ConvProblem& problem, const ConvForward<float>& operands) {
  return run(problem, Type::f32, operands);
}

bool forward(const ConvProblem& problem, const ConvForward<BFloat16>& operands) {
  return run(problem, Type::bf16, operands);
}

bool input_gradient(const ConvProblem& problem, const ConvBackward<float>& operands) {
  return run(problem, Type::f32, operands);
}

bool input_gradient(const ConvProblem& problem, const ConvBackward<BFloat16>& operands) {
  return run(problem, Type::bf16, operands);
}

}  // namespace at::cpu::onednn
