#include <array>
#include <memory>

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

bool has_native_bfloat16() { return onednn::has_isa(dnnl::cpu_isa::avx512_core_bf16); }

void multiply_natively(Matrix<BFloat16> c, Matrix<const BFloat16> a, Matrix<const BFloat16> b,
                       const BFloat16* bias) {
  using Ready = std::shared_ptr<const onednn::ReadyPrimitive>;
  using Key = std::array<int64_t, 7>;
  static auto* const cache = new RecentCache<Key, Ready>(512);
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
  const Key key = {c.rows,
                   c.cols,
                   a.cols,
                   a.col_stride,
                   b.col_stride,
                   bias != nullptr ? 1 : 0,
                   onednn::planned_threads()};
  onednn::reporting_errors("matmul",
                           [&] { cache->get(key, prepare)->run({c.data, a.data, b.data, bias}); });
}

}  // namespace at::cpu
