#include "taper/aten/cuda/convolution/operation_graph.h"

#include <algorithm>
#include <limits>

#include "taper/aten/cuda/cudnn/plan.h"

namespace at::cuda::cudnn {
namespace {

using shape::ConvProblem;

struct OperationNames {
  cudnnBackendDescriptorType_t type;
  Descriptor::Attribute alpha, beta, convolution;
  Descriptor::Attribute tensors[kConvTensors];
};

/// By the tensor that the operation computes.
constexpr OperationNames kOperations[kConvTensors] = {
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC,
     {CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W,
      CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY}},
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC,
     {CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW,
      CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY}},
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC,
     {CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W,
      CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y}}};

/// How far the window can move over the padded input.
int64_t slack(const ConvProblem& p, int dim) {
  return p.input[dim] + 2 * p.padding[dim] - (p.kernel[dim] - 1) * p.dilation[dim] - 1;
}

/// cuDNN derives the output's size from the stride, so a single window needs one that leaves no
/// room for a second.
shape::Extents window_strides(const ConvProblem& p) {
  shape::Extents strides = p.stride;
  for (int dim = 0; dim < 3; ++dim) {
    if (p.output[dim] == 1) strides[dim] = slack(p, dim) + 1;
  }
  return strides;
}

/// Most engines take two dimensions, so the depth is left out where it can be.
int spatial_dims(const ConvProblem& p) { return p.input[0] == 1 && p.padding[0] == 0 ? 2 : 3; }

Descriptor tensor_descriptor(const ConvPass& pass, int tensor, int64_t alignment) {
  const ConvPass::Dims all_sizes = pass.sizes(tensor);
  DimVector sizes(all_sizes.begin(), all_sizes.end()), strides = pass.strides(tensor);
  if (spatial_dims(pass.problem) == 2) {
    sizes.erase(sizes.begin() + 2);
    strides.erase(strides.begin() + 2);
  }
  Descriptor result(CUDNN_BACKEND_TENSOR_DESCRIPTOR);
  result.set(CUDNN_ATTR_TENSOR_DATA_TYPE, data_type(pass.dtype));
  result.set(CUDNN_ATTR_TENSOR_DIMENSIONS, std::span<const int64_t>(sizes.data(), sizes.size()));
  result.set(CUDNN_ATTR_TENSOR_STRIDES, std::span<const int64_t>(strides.data(), strides.size()));
  result.set(CUDNN_ATTR_TENSOR_UNIQUE_ID, kTensorIds[tensor]);
  result.set(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, alignment);
  check_status(result.finalize(), "describing a tensor");
  return result;
}

/// It has no count of groups: cuDNN divides the input's channels by the weight's.
Descriptor convolution_descriptor(const ConvPass& pass) {
  const ConvProblem& p = pass.problem;
  const int64_t dims = spatial_dims(p);
  Descriptor result(CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR);
  const auto set_extents = [&](Descriptor::Attribute name, const shape::Extents& extents) {
    result.set(name, std::span<const int64_t>(extents).last(dims));
  };
  result.set(CUDNN_ATTR_CONVOLUTION_COMP_TYPE, data_type(pass.dtype == kDouble ? kDouble : kFloat));
  result.set(CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_CROSS_CORRELATION);
  result.set(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, dims);
  set_extents(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, p.padding);
  set_extents(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, p.padding);
  set_extents(CUDNN_ATTR_CONVOLUTION_DILATIONS, p.dilation);
  set_extents(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, window_strides(p));
  check_status(result.finalize(), "describing a convolution");
  return result;
}

}  // namespace

bool Graph::describes(const ConvProblem& p) {
  constexpr int64_t kMaxSize = std::numeric_limits<int32_t>::max();
  if (std::max({p.batch, p.in_channels, p.out_channels}) > kMaxSize) return false;
  for (int dim = 0; dim < 3; ++dim) {
    if (p.input[dim] + 2 * p.padding[dim] > kMaxSize) return false;
    // An output padding of a whole stride makes room for windows that are not there.
    if (slack(p, dim) / window_strides(p)[dim] + 1 != p.output[dim]) return false;
  }
  return true;
}

Graph::Graph(cudnnHandle_t handle, const ConvPass& pass, const Alignments& alignments)
    : convolution_(convolution_descriptor(pass)),
      operation_(kOperations[pass.result].type),
      graph_(CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR) {
  const OperationNames& names = kOperations[pass.result];
  for (int tensor = 0; tensor < kConvTensors; ++tensor) {
    tensors_.push_back(tensor_descriptor(pass, tensor, alignments[tensor]));
    operation_.set(names.tensors[tensor], tensors_.back());
  }
  operation_.set(names.convolution, convolution_);
  const auto overwrite_result = [&]<class T>(T one) {
    operation_.set(names.alpha, one);
    operation_.set(names.beta, T{0});
  };
  pass.dtype == kDouble ? overwrite_result(1.0) : overwrite_result(1.0f);
  if (!is_supported(operation_.finalize(), "describing an operation")) return;

  graph_.set(CUDNN_ATTR_OPERATIONGRAPH_HANDLE, handle);
  graph_.set(CUDNN_ATTR_OPERATIONGRAPH_OPS, operation_);
  is_supported_ = is_supported(graph_.finalize(), "describing a graph");
}

std::vector<Descriptor> Graph::configurations(cudnnBackendHeurMode_t mode) const {
  return is_supported_ ? proposals(graph_, mode) : std::vector<Descriptor>();
}

}  // namespace at::cuda::cudnn
