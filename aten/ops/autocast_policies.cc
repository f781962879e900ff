// Which ops autocast concerns, by their names. In-place and out forms have none of these.
#include "taper/aten/ops/autocast_policies.h"

#include <absl/strings/str_split.h>

#include <unordered_map>

#include "taper/aten/core/function_ref.h"
#include "taper/aten/ops/autocast.h"

namespace at::autocast::detail {
namespace {

enum class Policy : uint8_t {
  kLower,   // Gains much from the narrow dtype, and sums in float anyway.
  kSingle,  // Needs the range or the digits.
  kWidest,  // Needs inputs of one dtype.
  kRefuse,
};
using enum Policy;

struct Row {
  Policy policy;
  std::string_view ops;
};

constexpr std::string_view kRecurrences =
    "lstm gru rnn_tanh rnn_relu lstm_cell gru_cell rnn_tanh_cell rnn_relu_cell";

constexpr Row kEverywhere[] = {
    {kLower,
     "conv1d conv2d conv3d conv_transpose1d conv_transpose2d conv_transpose3d prelu "
     "mm bmm matmul linear addmm addbmm baddbmm einsum linalg_vecdot scaled_dot_product_attention"},
    {kSingle,
     "cross_entropy_loss nll_loss nll_loss2d nll_loss_nd binary_cross_entropy_with_logits kl_div "
     "l1_loss smooth_l1_loss huber_loss mse_loss poisson_nll_loss cosine_embedding_loss "
     "hinge_embedding_loss margin_ranking_loss multi_margin_loss multilabel_margin_loss "
     "soft_margin_loss triplet_margin_loss cdist prod"},
};

constexpr Row kOnCpu[] = {
    {kSingle,
     "binary_cross_entropy ctc_loss polar quantile nanquantile trace view_as_complex stft "
     "avg_pool3d max_pool3d adaptive_avg_pool3d adaptive_max_pool3d max_unpool2d max_unpool3d "
     "fractional_max_pool2d fractional_max_pool3d grid_sampler grid_sampler_2d grid_sampler_3d "
     "reflection_pad1d reflection_pad2d replication_pad1d replication_pad2d replication_pad3d "
     "fft_fft fft_ifft fft_fft2 fft_ifft2 fft_fftn fft_ifftn fft_rfft fft_irfft fft_rfft2 "
     "fft_irfft2 fft_rfftn fft_irfftn fft_hfft fft_ihfft "
     "cholesky cholesky_inverse cholesky_solve inverse lu_solve orgqr ormqr pinverse geqrf qr svd "
     "triangular_solve linalg_cond linalg_matrix_rank linalg_solve linalg_cholesky "
     "linalg_cholesky_ex linalg_svdvals linalg_svd linalg_eigvals linalg_eigvalsh linalg_eig "
     "linalg_eigh linalg_inv linalg_inv_ex linalg_tensorinv linalg_tensorsolve linalg_qr "
     "linalg_lstsq fake_quantize_per_tensor_affine"},
    {kWidest, "cat stack index_copy"},
    {kWidest, kRecurrences},
};

constexpr Row kOnAccelerators[] = {
    {kLower, "convolution addmv addr mv chain_matmul linalg_multi_dot"},
    {kLower, kRecurrences},
    {kSingle,
     "acos asin cosh sinh tan erfinv exp expm1 log log10 log2 log1p reciprocal rsqrt pow softplus "
     "softmax log_softmax logsumexp sum cumsum cumprod layer_norm group_norm rms_norm renorm "
     "norm frobenius_norm nuclear_norm linalg_norm linalg_vector_norm linalg_matrix_norm "
     "cosine_similarity pairwise_distance dist pdist "
     "upsample_nearest1d upsample_nearest2d upsample_nearest3d _upsample_nearest_exact1d "
     "_upsample_nearest_exact2d _upsample_nearest_exact3d upsample_linear1d upsample_bilinear2d "
     "_upsample_bilinear2d_aa upsample_trilinear3d upsample_bicubic2d _upsample_bicubic2d_aa"},
    {kWidest,
     "addcdiv addcmul atan2 bilinear cross dot vdot grid_sampler index_put tensordot scatter_add"},
    {kRefuse, "binary_cross_entropy"},
};

using Policies = std::unordered_map<std::string_view, Policy>;

const Policies* with_common(ArrayRef<Row> own) {
  auto* policies = new Policies;
  for (const ArrayRef<Row> rows : {own, ArrayRef<Row>(kEverywhere)}) {
    for (const auto& [policy, ops] : rows) {
      for (const std::string_view op : absl::StrSplit(ops, ' ')) policies->emplace(op, policy);
    }
  }
  return policies;
}

const Policies& policies_on(DeviceType device) {
  static const Policies* const kCpu = with_common(kOnCpu);
  static const Policies* const kOthers = with_common(kOnAccelerators);
  return device == kCPU ? *kCpu : *kOthers;
}

bool any_input(ArrayRef<TensorList> inputs, function_ref<bool(const Tensor&)> test) {
  for (const TensorList list : inputs) {
    for (const Tensor& tensor : list) {
      if (tensor.defined() && test(tensor)) return true;
    }
  }
  return false;
}

}  // namespace

std::optional<Cast> cast_for(std::string_view op, ArrayRef<TensorList> inputs) {
  // A number on the CPU can take part in an op elsewhere.
  DeviceType device = kCPU;
  any_input(inputs,
            [&](const Tensor& tensor) { return (device = tensor.device().type()) != kCPU; });
  const Policies& policies = policies_on(device);
  const auto found = policies.find(op);
  if (found == policies.end() || !is_autocast_enabled(device)) return std::nullopt;

  const ScalarType lower = get_autocast_dtype(device);
  const auto is_wider = [&](const Tensor& tensor) {
    return is_autocast_eligible(tensor, device) && tensor.scalar_type() != lower;
  };
  switch (found->second) {
    case kLower:  // Sparse and mkldnn kernels gain nothing.
      return Cast{
          any_input(inputs, [](const Tensor& t) { return t.is_encoded(); }) ? kFloat : lower,
          device};
    case kWidest:
      return Cast{any_input(inputs, is_wider) ? kFloat : lower, device};
    case kSingle:
      return Cast{kFloat, device};
    case kRefuse:
      break;
  }
  TORCH_CHECK(false, op, " is unsafe to autocast, since its gradient can overflow Half; give the ",
              "values before the sigmoid to binary_cross_entropy_with_logits");
}

}  // namespace at::autocast::detail
