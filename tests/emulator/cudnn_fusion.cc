#include "taper/tests/emulator/cudnn_fusion.h"

#include <algorithm>
#include <cmath>

namespace emulator {
namespace {

using Dims = Fusion::Dims;
using Step = Fusion::Step;
using Tensor = Fusion::Tensor;
/// In row-major order.
using Values = std::vector<double>;

struct Mode {
  cudnnPointwiseMode_t mode;
  const char* name;
  size_t operands;
  double (*compute)(const double* x);
};

constexpr Mode kModes[] = {
    {CUDNN_POINTWISE_ADD, "add", 2, [](const double* x) { return x[0] + x[1]; }},
    {CUDNN_POINTWISE_SUB, "sub", 2, [](const double* x) { return x[0] - x[1]; }},
    {CUDNN_POINTWISE_MUL, "mul", 2, [](const double* x) { return x[0] * x[1]; }},
    {CUDNN_POINTWISE_DIV, "div", 2, [](const double* x) { return x[0] / x[1]; }},
    {CUDNN_POINTWISE_EXP, "exp", 1, [](const double* x) { return std::exp(x[0]); }},
    {CUDNN_POINTWISE_LOG, "log", 1, [](const double* x) { return std::log(x[0]); }},
    {CUDNN_POINTWISE_IDENTITY, "identity", 1, [](const double* x) { return x[0]; }},
    {CUDNN_POINTWISE_CMP_GE, "ge", 2, [](const double* x) { return x[0] >= x[1] ? 1.0 : 0.0; }},
    {CUDNN_POINTWISE_BINARY_SELECT, "select", 3, [](const double* x) { return x[x[2] == 0]; }},
    {CUDNN_POINTWISE_GEN_INDEX, "index", 1, nullptr}};

Descriptor::Name output_of(const Descriptor& operation) {
  switch (operation.type()) {
    case CUDNN_BACKEND_OPERATION_MATMUL_DESCRIPTOR:
      return CUDNN_ATTR_OPERATION_MATMUL_CDESC;
    case CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR:
      return CUDNN_ATTR_OPERATION_POINTWISE_YDESC;
    case CUDNN_BACKEND_OPERATION_REDUCTION_DESCRIPTOR:
      return CUDNN_ATTR_OPERATION_REDUCTION_YDESC;
    default:
      require(is_fusion_step(operation), "a convolution among other operations is not emulated");
      return CUDNN_ATTR_OPERATION_RESHAPE_YDESC;
  }
}

bool broadcasts(const Dims& from, const Dims& to) {
  return std::ranges::equal(from, to, [](int64_t a, int64_t b) { return a == b || a == 1; });
}

/// The integers and booleans of these graphs are exact in a float.
Element element_of(const Tensor& tensor) {
  if (tensor.type == CUDNN_DATA_HALF) return Element::kHalf;
  return tensor.type == CUDNN_DATA_BFLOAT16 ? Element::kBFloat16 : Element::kFloat;
}

int64_t count_of(const Dims& sizes) { return sizes[0] * sizes[1] * sizes[2] * sizes[3]; }

/// Calls `body(index, position)` for each element.
template <class Body>
void for_each_element(const Dims& sizes, Body body) {
  Dims at = {};
  for (int64_t index = 0; index < count_of(sizes); ++index) {
    body(index, at);
    for (int dim = 3; dim >= 0 && ++at[dim] == sizes[dim]; --dim) at[dim] = 0;
  }
}

/// Of a position in a tensor to which one of `sizes` broadcasts.
int64_t index_at(const Dims& at, const Dims& sizes) {
  int64_t index = 0;
  for (int dim = 0; dim < 4; ++dim) index = index * sizes[dim] + (sizes[dim] == 1 ? 0 : at[dim]);
  return index;
}

int64_t offset_at(const Dims& at, const Dims& strides) {
  return at[0] * strides[0] + at[1] * strides[1] + at[2] * strides[2] + at[3] * strides[3];
}

/// Consecutive heads, of `heads` in all, share one of `sizes`.
Dims in_group(Dims at, int64_t heads, const Dims& sizes) {
  at[1] /= heads / sizes[1];
  return at;
}

Values result_of(const Step& step, const std::vector<const Values*>& inputs) {
  const Dims &sizes = step.output.sizes, &first = step.inputs[0].sizes;
  const Values& x = *inputs[0];
  Values result(count_of(sizes), step.name == "max" ? -INFINITY : 0);
  if (step.name == "matmul") {
    const Dims& second = step.inputs[1].sizes;
    for_each_element(first, [&](int64_t index, const Dims& at) {
      const Dims row = in_group({at[0], at[1], at[3], 0}, sizes[1], second);
      const double* factors = &(*inputs[1])[index_at(row, second)];
      double* sums = &result[index_at({at[0], at[1], at[2], 0}, sizes)];
      for (int64_t j = 0; j < sizes[3]; ++j) sums[j] += x[index] * factors[j];
    });
  } else if (step.name == "sum" || step.name == "max") {
    const bool adds = step.name == "sum";
    for_each_element(first, [&](int64_t index, const Dims& at) {
      double& total = result[index_at(in_group(at, first[1], sizes), sizes)];
      total = adds ? total + x[index] : std::max(total, x[index]);
    });
  } else if (step.name == "reshape") {
    for_each_element(sizes, [&](int64_t index, const Dims& at) {
      result[index] = x[index_at({at[0], at[1], at[3], at[2]}, first)];
    });
  } else {
    const auto compute = std::ranges::find(kModes, step.name, &Mode::name)->compute;
    for_each_element(sizes, [&](int64_t index, const Dims& at) {
      double operands[3] = {};
      for (size_t k = 0; k < inputs.size(); ++k) {
        operands[k] = (*inputs[k])[index_at(at, step.inputs[k].sizes)];
      }
      result[index] = compute ? compute(operands) : static_cast<double>(at[step.axis]);
    });
  }
  for (double& value : result) value = rounded_to(element_of(step.output), value);
  return result;
}

}  // namespace

bool is_fusion_step(const Descriptor& operation) {
  const cudnnBackendDescriptorType_t type = operation.type();
  return type == CUDNN_BACKEND_OPERATION_MATMUL_DESCRIPTOR ||
         type == CUDNN_BACKEND_OPERATION_POINTWISE_DESCRIPTOR ||
         type == CUDNN_BACKEND_OPERATION_REDUCTION_DESCRIPTOR ||
         type == CUDNN_BACKEND_OPERATION_RESHAPE_DESCRIPTOR;
}

Fusion::Tensor::Tensor(const Descriptor& tensor)
    : id(tensor.value<int64_t>(CUDNN_ATTR_TENSOR_UNIQUE_ID)),
      alignment(tensor.value<int64_t>(CUDNN_ATTR_TENSOR_BYTE_ALIGNMENT)),
      type(tensor.value<cudnnDataType_t>(CUDNN_ATTR_TENSOR_DATA_TYPE)) {
  const auto read = [&](Descriptor::Name name, Dims& dims) {
    const std::vector<int64_t> given = tensor.values<int64_t>(name);
    require(given.size() == dims.size(), "only tensors of rank 4 are emulated in a fusion");
    require(std::ranges::min(given) > 0, "a size or a stride is not positive");
    std::ranges::copy(given, dims.begin());
  };
  read(CUDNN_ATTR_TENSOR_DIMENSIONS, sizes);
  read(CUDNN_ATTR_TENSOR_STRIDES, strides);
  const auto is_set = [&](Descriptor::Name name) {
    return tensor.has(name) && tensor.value<char>(name);
  };
  is_virtual = is_set(CUDNN_ATTR_TENSOR_IS_VIRTUAL);
  is_by_value = is_set(CUDNN_ATTR_TENSOR_IS_BY_VALUE);
  require(!is_by_value || (!is_virtual && count_of(sizes) == 1 && type == CUDNN_DATA_FLOAT),
          "a tensor that is passed by value is not one float");
  require(is_virtual || type == CUDNN_DATA_FLOAT || element_of(*this) != Element::kFloat,
          "this data type is not emulated in memory");
}

int64_t Fusion::Tensor::bytes() const {
  const Dims last = {sizes[0] - 1, sizes[1] - 1, sizes[2] - 1, sizes[3] - 1};
  return (offset_at(last, strides) + 1) * bytes_of(element_of(*this));
}

Fusion::Step::Step(const Descriptor& operation) : output(operation.child(output_of(operation))) {
  const auto input = [&](Descriptor::Name tensor) {
    return inputs.emplace_back(operation.child(tensor));
  };
  const auto check_precision = [&](const Descriptor& how, Descriptor::Name precision) {
    require(how.value<cudnnDataType_t>(precision) ==
                (name == "ge" ? CUDNN_DATA_BOOLEAN : CUDNN_DATA_FLOAT),
            "this compute type is not emulated");
  };
  const Dims& y = output.sizes;
  if (operation.type() == CUDNN_BACKEND_OPERATION_MATMUL_DESCRIPTOR) {
    name = "matmul";
    check_precision(operation.child(CUDNN_ATTR_OPERATION_MATMUL_DESC), CUDNN_ATTR_MATMUL_COMP_TYPE);
    const Dims a = input(CUDNN_ATTR_OPERATION_MATMUL_ADESC).sizes;
    const Dims b = input(CUDNN_ATTR_OPERATION_MATMUL_BDESC).sizes;
    require(y == Dims{a[0], a[1], a[2], b[3]} && b[0] == a[0] && a[1] % b[1] == 0 && b[2] == a[3],
            "the sizes of a product do not match");
  } else if (operation.type() == CUDNN_BACKEND_OPERATION_REDUCTION_DESCRIPTOR) {
    const Descriptor& how = operation.child(CUDNN_ATTR_OPERATION_REDUCTION_DESC);
    const auto mode = how.value<cudnnReduceTensorOp_t>(CUDNN_ATTR_REDUCTION_OPERATOR);
    require(mode == CUDNN_REDUCE_TENSOR_ADD || mode == CUDNN_REDUCE_TENSOR_MAX,
            "this reduction is not emulated");
    name = mode == CUDNN_REDUCE_TENSOR_ADD ? "sum" : "max";
    check_precision(how, CUDNN_ATTR_REDUCTION_COMP_TYPE);
    const Dims x = input(CUDNN_ATTR_OPERATION_REDUCTION_XDESC).sizes;
    require(x[1] % y[1] == 0 && broadcasts({y[0], 1, y[2], y[3]}, x),
            "the sizes of a reduction do not match");
  } else if (operation.type() == CUDNN_BACKEND_OPERATION_RESHAPE_DESCRIPTOR) {
    name = "reshape";
    const Tensor x = input(CUDNN_ATTR_OPERATION_RESHAPE_XDESC);
    const auto turned = [](const Dims& dims) { return Dims{dims[0], dims[1], dims[3], dims[2]}; };
    require(y == turned(x.sizes) && output.strides == turned(x.strides),
            "only a reshape that transposes is emulated");
  } else {
    const Descriptor& how = operation.child(CUDNN_ATTR_OPERATION_POINTWISE_PW_DESCRIPTOR);
    const Mode* mode = std::ranges::find(
        kModes, how.value<cudnnPointwiseMode_t>(CUDNN_ATTR_POINTWISE_MODE), &Mode::mode);
    require(mode != std::end(kModes), "this pointwise mode is not emulated");
    name = mode->name;
    check_precision(how, CUDNN_ATTR_POINTWISE_MATH_PREC);
    require(input(CUDNN_ATTR_OPERATION_POINTWISE_XDESC).sizes == y, "X and Y differ in size");
    for (const auto other :
         {CUDNN_ATTR_OPERATION_POINTWISE_BDESC, CUDNN_ATTR_OPERATION_POINTWISE_TDESC}) {
      require(!operation.has(other) || broadcasts(input(other).sizes, y),
              "an operand does not broadcast");
    }
    require(inputs.size() == mode->operands, "the mode takes another number of operands");
    if (name == "index") axis = how.value<int64_t>(CUDNN_ATTR_POINTWISE_AXIS);
    require(axis >= 0 && axis < 4, "there is no such axis");
  }
}

Fusion::Fusion(const Descriptor& graph) {
  const auto note = [&](const Tensor& tensor) {
    require(tensors.emplace(tensor.id, tensor).first->second == tensor, "two tensors have one id");
  };
  for (const Descriptor& operation : graph.children(CUDNN_ATTR_OPERATIONGRAPH_OPS)) {
    const Step& step = steps.emplace_back(operation);
    for (const Tensor& input : step.inputs) {
      require(!input.is_virtual || tensors.contains(input.id), "nothing has computed an operand");
      note(input);
    }
    require(!tensors.contains(step.output.id) && !step.output.is_by_value,
            "a result is an input, or is computed twice");
    note(step.output);
  }
}

void Fusion::compute(const Bindings& bindings) const {
  std::map<int64_t, Values> known;
  for (const auto& [id, number] : bindings.numbers) known[id] = {number};
  for (const Step& step : steps) {
    std::vector<const Values*> inputs;
    for (const Tensor& input : step.inputs) {
      Values& values = known[input.id];
      inputs.push_back(&values);
      if (!values.empty()) continue;
      for_each_element(input.sizes, [&](int64_t /*index*/, const Dims& at) {
        values.push_back(
            load(element_of(input), bindings.addresses.at(input.id), offset_at(at, input.strides)));
      });
    }
    const Tensor& output = step.output;
    const Values& result = known[output.id] = result_of(step, inputs);
    if (output.is_virtual) continue;
    for_each_element(output.sizes, [&](int64_t index, const Dims& at) {
      store(element_of(output), bindings.addresses.at(output.id), offset_at(at, output.strides),
            result[index]);
    });
  }
}

}  // namespace emulator
