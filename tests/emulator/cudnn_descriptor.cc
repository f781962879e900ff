#include "taper/tests/emulator/cudnn_descriptor.h"

#include <algorithm>
#include <span>

namespace emulator {
namespace {

using Name = Descriptor::Name;
using enum Convolution::Role;

struct OperationNames {
  cudnnBackendDescriptorType_t type;
  Convolution::Role result;
  Name alpha, beta, convolution, tensors[3];
};

constexpr OperationNames kOperations[] = {
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_FORWARD_DESCRIPTOR,
     kY,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_ALPHA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_BETA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_CONV_DESC,
     {CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_X, CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_W,
      CUDNN_ATTR_OPERATION_CONVOLUTION_FORWARD_Y}},
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_DATA_DESCRIPTOR,
     kX,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_ALPHA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_BETA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_CONV_DESC,
     {CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DX, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_W,
      CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_DATA_DY}},
    {CUDNN_BACKEND_OPERATION_CONVOLUTION_BACKWARD_FILTER_DESCRIPTOR,
     kW,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_ALPHA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_BETA,
     CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_CONV_DESC,
     {CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_X, CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DW,
      CUDNN_ATTR_OPERATION_CONVOLUTION_BWD_FILTER_DY}}};

const OperationNames* names_of(cudnnBackendDescriptorType_t type) {
  const auto* found = std::ranges::find(kOperations, type, &OperationNames::type);
  return found == std::end(kOperations) ? nullptr : found;
}

struct Rule {
  Name name;
  cudnnBackendAttributeType_t type;
  int64_t max_count = 1;
};

std::vector<Rule> rules_of(cudnnBackendDescriptorType_t type) {
  constexpr int64_t kMaxOperations = 250;
  constexpr auto kInteger = CUDNN_TYPE_INT64, kDescriptor = CUDNN_TYPE_BACKEND_DESCRIPTOR;
  if (const OperationNames* n = names_of(type)) {
    return {{n->alpha, CUDNN_TYPE_FLOAT},  {n->alpha, CUDNN_TYPE_DOUBLE},
            {n->beta, CUDNN_TYPE_FLOAT},   {n->beta, CUDNN_TYPE_DOUBLE},
            {n->convolution, kDescriptor}, {n->tensors[kX], kDescriptor},
            {n->tensors[kW], kDescriptor}, {n->tensors[kY], kDescriptor}};
  }
  switch (type) {
    case CUDNN_BACKEND_TENSOR_DESCRIPTOR:
      return {{CUDNN_ATTR_TENSOR_DATA_TYPE, CUDNN_TYPE_DATA_TYPE},
              {CUDNN_ATTR_TENSOR_DIMENSIONS, kInteger, CUDNN_DIM_MAX},
              {CUDNN_ATTR_TENSOR_STRIDES, kInteger, CUDNN_DIM_MAX},
              {CUDNN_ATTR_TENSOR_UNIQUE_ID, kInteger},
              {CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT, kInteger},
              {CUDNN_ATTR_TENSOR_IS_VIRTUAL, CUDNN_TYPE_BOOLEAN},
              {CUDNN_ATTR_TENSOR_IS_BY_VALUE, CUDNN_TYPE_BOOLEAN}};
    case CUDNN_BACKEND_MATMUL_DESCRIPTOR:
      return {{CUDNN_ATTR_MATMUL_COMP_TYPE, CUDNN_TYPE_DATA_TYPE}};
    case CUDNN_BACKEND_POINTWISE_DESCRIPTOR:
      return {{CUDNN_ATTR_POINTWISE_MODE, CUDNN_TYPE_POINTWISE_MODE},
              {CUDNN_ATTR_POINTWISE_MATH_PREC, CUDNN_TYPE_DATA_TYPE},
              {CUDNN_ATTR_POINTWISE_AXIS, kInteger}};
    case CUDNN_BACKEND_REDUCTION_DESCRIPTOR:
      return {{CUDNN_ATTR_REDUCTION_OPERATOR, CUDNN_TYPE_REDUCTION_OPERATOR_TYPE},
              {CUDNN_ATTR_REDUCTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE}};
    case CUDNN_BACKEND_OPERATION_MATMUL_DESCRIPTOR:
      return {{CUDNN_ATTR_OPERATION_MATMUL_DESC, kDescriptor},
              {CUDNN_ATTR_OPERATION_MATMUL_ADESC, kDescriptor},
              {CUDNN_ATTR_OPERATION_MATMUL_BDESC, kDescriptor},
              {CUDNN_ATTR_OPERATION_MATMUL_CDESC, kDescriptor}};
    case CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR:
      return {{CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR, kDescriptor},
              {CUDNN_ATTR_OPERATION_POINTWISE_XDESC, kDescriptor},
              {CUDNN_ATTR_OPERATION_POINTWISE_BDESC, kDescriptor},
              {CUDNN_ATTR_OPERATION_POINTWISE_TDESC, kDescriptor},
              {CUDNN_ATTR_OPERATION_POINTWISE_YDESC, kDescriptor}};
    case CUDNN_BACKEND_OPERATION_REDUCTION_DESCRIPTOR:
      return {{CUDNN_ATTR_OPERATION_REDUCTION_DESC, kDescriptor},
              {CUDNN_ATTR_OPERATION_REDUCTION_XDESC, kDescriptor},
              {CUDNN_ATTR_OPERATION_REDUCTION_YDESC, kDescriptor}};
    case CUDNN_BACKEND_OPERATION_RESHAPE_DESCRIPTOR:
      return {{CUDNN_ATTR_OPERATION_RESHAPE_XDESC, kDescriptor},
              {CUDNN_ATTR_OPERATION_RESHAPE_YDESC, kDescriptor}};
    case CUDNN_BACKEND_CONVOLUTION_DESCRIPTOR:
      return {{CUDNN_ATTR_CONVOLUTION_COMP_TYPE, CUDNN_TYPE_DATA_TYPE},
              {CUDNN_ATTR_CONVOLUTION_CONV_MODE, CUDNN_TYPE_CONVOLUTION_MODE},
              {CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS, kInteger},
              {CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, kInteger, 3},
              {CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, kInteger, 3},
              {CUDNN_ATTR_CONVOLUTION_DILATIONS, kInteger, 3},
              {CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, kInteger, 3}};
    case CUDNN_BACKEND_OPERATIONGRAPH_DESCRIPTOR:
      return {{CUDNN_ATTR_OPERATIONGRAPH_HANDLE, CUDNN_TYPE_HANDLE},
              {CUDNN_ATTR_OPERATIONGRAPH_OPS, kDescriptor, kMaxOperations}};
    case CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR:
      return {{CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, kDescriptor},
              {CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_TYPE_HEUR_MODE}};
    case CUDNN_BACKEND_ENGINE_DESCRIPTOR:
      return {{CUDNN_ATTR_ENGINE_OPERATION_GRAPH, kDescriptor},
              {CUDNN_ATTR_ENGINE_GLOBAL_INDEX, kInteger}};
    case CUDNN_BACKEND_ENGINECFG_DESCRIPTOR:
      return {{CUDNN_ATTR_ENGINECFG_ENGINE, kDescriptor}};
    case CUDNN_BACKEND_EXECUTION_PLAN_DESCRIPTOR:
      return {{CUDNN_ATTR_EXECUTION_PLAN_HANDLE, CUDNN_TYPE_HANDLE},
              {CUDNN_ATTR_EXECUTION_PLAN_ENGINE_CONFIG, kDescriptor}};
    case CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR:
      return {{CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, kInteger, kMaxOperations},
              {CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, CUDNN_TYPE_VOID_PTR, kMaxOperations},
              {CUDNN_ATTR_VARIANT_PACK_WORKSPACE, CUDNN_TYPE_VOID_PTR}};
    default:
      return {};
  }
}

size_t bytes_of(cudnnBackendAttributeType_t type) {
  if (type == CUDNN_TYPE_BOOLEAN) return 1;
  const bool is_wide = type == CUDNN_TYPE_INT64 || type == CUDNN_TYPE_DOUBLE ||
                       type == CUDNN_TYPE_VOID_PTR || type == CUDNN_TYPE_HANDLE ||
                       type == CUDNN_TYPE_BACKEND_DESCRIPTOR;
  return is_wide ? 8 : 4;
}

Element element_of(const Descriptor& tensor) {
  const auto type = tensor.value<cudnnDataType_t>(CUDNN_ATTR_TENSOR_DATA_TYPE);
  if (type == CUDNN_DATA_FLOAT) return Element::kFloat;
  if (type == CUDNN_DATA_DOUBLE) return Element::kDouble;
  if (type == CUDNN_DATA_HALF) return Element::kHalf;
  require(type == CUDNN_DATA_BFLOAT16, "this data type is not emulated");
  return Element::kBFloat16;
}

}  // namespace

void Descriptor::set(Name name, cudnnBackendAttributeType_t type, int64_t count,
                     const void* values) {
  require(!is_finalized, "the descriptor is finalized", CUDNN_STATUS_NOT_INITIALIZED);
  const auto allows = [&](const Rule& rule) {
    return rule.name == name && rule.type == type && count > 0 && count <= rule.max_count;
  };
  require(values && std::ranges::any_of(rules_of(type_), allows),
          "the descriptor has no such attribute, or not of this type and count");
  const char* bytes = static_cast<const char*>(values);
  Attribute attribute = {type, {bytes, bytes + count * bytes_of(type)}, nullptr};
  if (type == CUDNN_TYPE_BACKEND_DESCRIPTOR) {
    attribute.children = std::make_shared<std::vector<Descriptor>>();
    for (const Descriptor* other :
         std::span(static_cast<const Descriptor* const*>(values), count)) {
      require(other->is_finalized, "the value is not finalized",
              CUDNN_STATUS_BAD_PARAM_NOT_FINALIZED);
      attribute.children->push_back(*other);
    }
  }
  attributes_[name] = std::move(attribute);
}

const Descriptor::Attribute& Descriptor::attribute(Name name) const {
  require(has(name), "a required attribute is not set");
  return attributes_.at(name);
}

double Descriptor::scale(Name name) const {
  return attribute(name).type == CUDNN_TYPE_FLOAT ? value<float>(name) : value<double>(name);
}

Convolution::Tensor Descriptor::as_tensor() const {
  auto sizes = values<int64_t>(CUDNN_ATTR_TENSOR_DIMENSIONS);
  auto strides = values<int64_t>(CUDNN_ATTR_TENSOR_STRIDES);
  require(sizes.size() == strides.size(), "a tensor has not as many strides as sizes");
  require(sizes.size() == 4 || sizes.size() == 5, "only tensors of rank 4 and 5 are emulated");
  require(std::ranges::min(sizes) > 0 && std::ranges::min(strides) > 0,
          "a size or a stride is not positive");
  if (sizes.size() == 4) {
    sizes.insert(sizes.begin() + 2, 1);
    strides.insert(strides.begin() + 2, 1);
  }
  Convolution::Tensor tensor = {{},
                                {},
                                value<int64_t>(CUDNN_ATTR_TENSOR_UNIQUE_ID),
                                value<int64_t>(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT)};
  require(tensor.alignment > 0 && tensor.alignment % bytes_of(element_of(*this)) == 0,
          "an alignment is not a multiple of the element's size");
  std::ranges::copy(sizes, tensor.sizes.begin());
  std::ranges::copy(strides, tensor.strides.begin());
  return tensor;
}

Convolution Descriptor::as_operation() const {
  require(names_of(type_) != nullptr, "this descriptor is not emulated");
  const OperationNames& names = *names_of(type_);
  const Descriptor& options = child(names.convolution);
  const size_t dims = options.value<int64_t>(CUDNN_ATTR_CONVOLUTION_SPATIAL_DIMS);
  const auto extents = [&](Name name, int64_t least) {
    const std::vector<int64_t> given = options.values<int64_t>(name);
    require(given.size() == dims, "an option has not one value for each dimension");
    require(std::ranges::min(given) >= least, "an option is too small");
    std::array<int64_t, 3> result = {least, least, least};
    std::ranges::copy_backward(given, result.end());
    return result;
  };
  Convolution c = {.result = names.result,
                   .element = element_of(child(names.tensors[kX])),
                   .tensors = {},
                   .padding = extents(CUDNN_ATTR_CONVOLUTION_PRE_PADDINGS, 0),
                   .stride = extents(CUDNN_ATTR_CONVOLUTION_FILTER_STRIDES, 1),
                   .dilation = extents(CUDNN_ATTR_CONVOLUTION_DILATIONS, 1),
                   .alpha = scale(names.alpha),
                   .beta = scale(names.beta)};
  for (const Convolution::Role role : {kX, kW, kY}) {
    const Descriptor& tensor = child(names.tensors[role]);
    require(element_of(tensor) == c.element, "the tensors' types differ");
    require(tensor.values<int64_t>(CUDNN_ATTR_TENSOR_DIMENSIONS).size() == dims + 2,
            "a tensor's rank does not suit the convolution");
    c.tensors[role] = tensor.as_tensor();
  }
  require(options.value<cudnnConvolutionMode_t>(CUDNN_ATTR_CONVOLUTION_CONV_MODE) ==
              CUDNN_CROSS_CORRELATION,
          "only cross-correlation is emulated");
  require(options.value<cudnnDataType_t>(CUDNN_ATTR_CONVOLUTION_COMP_TYPE) ==
              (c.element == Element::kDouble ? CUDNN_DATA_DOUBLE : CUDNN_DATA_FLOAT),
          "the compute type does not suit the tensors");

  const auto &x = c.tensors[kX].sizes, &w = c.tensors[kW].sizes, &y = c.tensors[kY].sizes;
  require(x[0] == y[0] && y[1] == w[0] && x[1] % w[1] == 0 && w[0] % (x[1] / w[1]) == 0,
          "the batches or the channels do not match");
  const std::array<int64_t, 3> after = extents(CUDNN_ATTR_CONVOLUTION_POST_PADDINGS, 0);
  for (int dim = 0; dim < 3; ++dim) {
    const int64_t window = (w[2 + dim] - 1) * c.dilation[dim] + 1;
    const int64_t padded = c.padding[dim] + x[2 + dim] + after[dim];
    require(window <= padded && y[2 + dim] == (padded - window) / c.stride[dim] + 1,
            "the output's size does not follow from the others");
  }
  return c;
}

}  // namespace emulator
