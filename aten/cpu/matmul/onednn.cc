#include <array>
#include <memory>

#include "taper/aten/core/error.h"
#include "taper/aten/core/recent_cache.h"
#include "taper/aten/cpu/convolution/onednn_primitive.h"
#include "taper/aten/cpu/matmul/bfloat16_product.h"

namespace at::cpu {
namespace {

using Layout = dnnl::memory::desc;

Layout layout_of(int64_t rows, int64_t cols, bool is_row_major = true) {
  using enum dnnl::memory::format_tag;
  return {{rows, cols}, dnnl::memory::data_type::bf16, is_row_major ? ab : ba};
}

}  // namespace

bool multiply_natively(Matrix<BFloat16> c, Matrix<const BFloat16> a, Matrix<const BFloat16> b,
                       const BFloat16* bias) try {
  if (!onednn::has_isa(dnnl::cpu_isa::avx512_core_bf16)) return false;
  using Ready = std::shared_ptr<const onednn::ReadyPrimitive>;
  static auto* const cache = new RecentCache<std::array<int64_t, 7>, Ready>(512);
  const auto prepare = [&] {
    const Layout bias_layout = bias != nullptr ? layout_of(1, c.cols) : Layout();
    const dnnl::matmul::primitive_desc product(
        onednn::engine(), layout_of(a.rows, a.cols, a.has_dense_rows()),
        layout_of(b.rows, b.cols, b.has_dense_rows()), bias_layout, layout_of(c.rows, c.cols),
        onednn::user_scratchpad());
    std::vector<onednn::ReadyPrimitive::Operand> operands = {
        {DNNL_ARG_DST, product.dst_desc(), true},
        {DNNL_ARG_SRC, product.src_desc()},
        {DNNL_ARG_WEIGHTS, product.weights_desc()}};
    if (bias != nullptr) operands.push_back({DNNL_ARG_BIAS, bias_layout});
    return std::make_shared<const onednn::ReadyPrimitive>(product, operands);
  };
  init_num_threads();
  cache
      ->get({c.rows, c.cols, a.cols, a.col_stride, b.col_stride, bias != nullptr ? 1 : 0,
             onednn::planned_threads()},
            prepare)
      ->run({c.data, a.data, b.data, bias});
  return true;
} catch (const dnnl::error& error) {
  TORCH_CHECK(false, "matmul: oneDNN failed: ", error.what());
}

}  // namespace at::cpu
