#include "taper/aten/cuda/sequence/fused.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <utility>
#include <vector>

#include "taper/aten/core/context.h"
#include "taper/aten/cuda/arguments.h"
#include "taper/aten/cuda/convolution/cudnn.h"
#include "taper/aten/cuda/copy.h"
#include "taper/aten/cuda/cudnn/plan.h"
#include "taper/aten/cuda/sequence/attention_graph.h"
#include "taper/aten/ops/sequence/shapes.h"

namespace at::cuda::cudnn {
namespace {

using Operands = std::array<TensorBase, kAttentionTensors>;

/// The elements of a half type in the widest access, which every row must start on.
constexpr int64_t kRowMultiple = Fusion::kAlignment / 2;

bool suits(const AttentionCall& call) {
  static const bool is_usable =
      has_cudnn() && api().cudnnGetVersion() >= kOldestVersionForAttention;
  const Tensor& query = call.query;
  const bool is_level = !call.bias.defined() || call.bias.scalar_type() == query.scalar_type();
  return is_level && !call.query_codes.defined() && std::isnormal(static_cast<float>(call.scale)) &&
         call.scale > 0 && std::max(query.size(0), query.size(1)) <= kMaxGridHeight &&
         OpScope::current().hardware().architecture >= 80 && is_usable;
}

/// `tensor` if its rows are dense and aligned, and otherwise a copy whose rows are.
TensorBase in_aligned_rows(const TensorBase& tensor) {
  bool fits = is_aligned(tensor.data_ptr(), Fusion::kAlignment) && tensor.stride(3) == 1;
  for (int dim = 0; dim < 3; ++dim) {
    const int64_t stride = tensor.stride(dim);
    fits &= tensor.size(dim) == 1 || (stride > 0 && stride % kRowMultiple == 0);
  }
  if (fits) return tensor;
  DimVector padded(tensor.sizes());
  padded[3] = ceil_div(padded[3], kRowMultiple) * kRowMultiple;
  const Tensor rows = temporary(Spec(padded, tensor.scalar_type()));
  // A kernel may read a row's last access whole.
  if (padded[3] != tensor.size(3)) fill_with(rows, 0);
  const Tensor copy = rows.narrow(3, 0, tensor.size(3));
  copy_into(copy, tensor);
  return copy;
}

/// cuDNN broadcasts a size of 1, and takes no stride of 0.
Tensor unexpanded(Tensor bias) {
  for (int dim = 0; dim < 3; ++dim) {
    if (bias.stride(dim) == 0) bias = bias.narrow(dim, 0, 1);
  }
  return bias;
}

Form form_of(const TensorBase& tensor) {
  Form form = {{}, {}, data_type(tensor.scalar_type())};
  std::ranges::copy(tensor.sizes(), form.sizes.begin());
  // A dimension of size 1 has any stride here, and cuDNN checks it like the rest.
  const int64_t multiple = tensor.itemsize() == 2 ? kRowMultiple : 1;
  int64_t extent = 1;
  for (int dim = 3; dim >= 0; --dim) {
    form.strides[dim] = tensor.size(dim) > 1 ? tensor.stride(dim) : extent;
    extent = std::max(extent, ceil_div(form.strides[dim] * form.sizes[dim], multiple) * multiple);
  }
  return form;
}

Operands inputs_of(const AttentionCall& call) {
  Operands operands;
  operands[kQuery] = in_aligned_rows(call.query);
  operands[kKey] = in_aligned_rows(call.key);
  operands[kValue] = in_aligned_rows(call.value);
  if (call.bias.defined()) operands[kBias] = in_aligned_rows(unexpanded(call.bias));
  return operands;
}

std::optional<Plan> find_plan(cudnnHandle_t handle, const AttentionProblem& problem) {
  const Fusion fusion = attention_graph(problem);
  const std::optional<Descriptor> graph = fusion.finish(handle);
  if (!graph) return std::nullopt;
  for (Descriptor& configuration : proposals(*graph, CUDNN_HEUR_MODE_A)) {
    if (std::optional<Plan> plan = Plan::make(handle, std::move(configuration))) return plan;
  }
  return std::nullopt;
}

bool run(const AttentionCall& call, const Operands& operands) {
  AttentionProblem problem = {.forms = {}, .is_causal = call.is_causal};
  std::vector<int64_t> ids;
  std::vector<void*> data;
  const auto pass = [&](int64_t id, void* address) {
    ids.push_back(id);
    data.push_back(address);
  };
  for (int64_t id = 0; id < kAttentionTensors; ++id) {
    if (!operands[id].defined()) continue;
    problem.forms[id] = form_of(operands[id]);
    pass(id, operands[id].data_ptr());
  }
  auto scale = static_cast<float>(call.scale);
  float minus_infinity = -std::numeric_limits<float>::infinity(), one = 1;
  pass(kScale, &scale);
  if (problem.is_causal) pass(kMinusInfinity, &minus_infinity);
  if (problem.is_backward()) pass(kOne, &one);

  const Session session;
  Plans<AttentionProblem>& plans = session.plans<AttentionProblem>();
  auto known = plans.find(problem);
  if (known == plans.end()) {
    known = plans.emplace(problem, find_plan(session.handle(), problem)).first;
  }
  return known->second && known->second->run(ids, data);
}

}  // namespace

bool attend(const AttentionCall& call, const Tensor& output, const Tensor& log_sum_exp) {
  if (!shape::suits_fused_attention(call.query, call.value) || !suits(call)) return false;
  Operands operands = inputs_of(call);
  operands[kOutput] = output;
  operands[kLogSumExp] = log_sum_exp;
  return run(call, operands);
}

bool propagate(const AttentionCall& call, const Tensor& output, const Tensor& log_sum_exp,
               const Tensor& grad_output, const std::array<Tensor, 3>& gradients) {
  // The query's gradient is summed with atomics, although no engine's notes say so.
  if (!output.defined() || globalContext().deterministicCuDNN() || !suits(call)) return false;
  // With a bias, sm_90's kernel is reported to give NaN where the last tile of keys is half full.
  if (call.bias.defined() && call.key.size(2) % 128 == 64) return false;

  Operands operands = inputs_of(call);
  // These two must be laid out alike.
  const ScalarType dtype = call.query.scalar_type();
  operands[kOutput] = in_aligned_rows(dense(output, dtype));
  operands[kGradOutput] = in_aligned_rows(dense(grad_output, dtype));
  operands[kLogSumExp] = dense(log_sum_exp, kFloat);
  operands[kRowProducts] = temporary(Spec(log_sum_exp.sizes(), kFloat));
  operands[kWideGradQuery] = temporary(Spec(call.query.sizes(), kFloat));
  for (const int i : {0, 1, 2}) {
    TensorBase& gradient = operands[kGradQuery + i] = gradients[i];
    if (!gradient.defined()) gradient = temporary(Spec(operands[kQuery + i].sizes(), dtype));
  }
  return run(call, operands);
}

}  // namespace at::cuda::cudnn
