#include <array>
#include <map>
#include <memory>
#include <mutex>

#include "taper/aten/core/recent_cache.h"
#include "taper/aten/cpu/convolution/onednn_primitive.h"
#include "taper/aten/cpu/quantized/byte_product.h"

namespace at::cpu::byte_product {
namespace {

using Layout = dnnl::memory::desc;
using Tag = dnnl::memory::format_tag;
using Type = dnnl::memory::data_type;

dnnl::matmul::primitive_desc describe(int64_t rows, const Layout& weight) {
  const dnnl::memory::dims sizes = weight.get_dims();
  return {onednn::engine(), Layout({rows, sizes[0]}, Type::u8, Tag::ab), weight,
          Layout({rows, sizes[1]}, Type::s32, Tag::ab), onednn::user_scratchpad()};
}

// What oneDNN likes for a typical batch serves for all, so that a weight is packed once.
Layout packed_layout(int64_t outputs, int64_t features) {
  constexpr int64_t kTypicalRows = 128;
  const Layout liked =
      describe(kTypicalRows, Layout({features, outputs}, Type::s8, Tag::any)).weights_desc();
  const auto whole_blocks = [](int64_t size) { return static_cast<size_t>((size + 63) / 64 * 64); };
  if (liked.get_size() <= whole_blocks(outputs) * whole_blocks(features)) return liked;
  return {{features, outputs}, Type::s8, Tag::ba};
}

// The liked layout can depend on the number of threads, which may change after a weight is packed.
const Layout& settled_layout(int64_t outputs, int64_t features) {
  static constinit std::mutex mutex;
  static auto* const layouts = new std::map<std::pair<int64_t, int64_t>, Layout>;
  const std::lock_guard lock(mutex);
  Layout& layout = (*layouts)[{outputs, features}];
  if (layout.is_zero()) layout = packed_layout(outputs, features);
  return layout;
}

}  // namespace

int highest_level() {
  using enum dnnl::cpu_isa;
  return onednn::has_isa(avx512_core_vnni) || onednn::has_isa(avx2_vnni) ? UINT8_MAX : INT8_MAX;
}

void pack(int8_t* packed, const int8_t* weight, int64_t outputs, int64_t features) {
  onednn::reporting_errors("linear", [&] {
    dnnl::memory from({{features, outputs}, Type::s8, Tag::ba}, onednn::engine(),
                      const_cast<int8_t*>(weight));
    dnnl::memory to(settled_layout(outputs, features), onednn::engine(), packed);
    dnnl::stream stream(onednn::engine());
    dnnl::reorder(from, to).execute(stream, from, to);
    stream.wait();
  });
}

void multiply(int32_t* result, const uint8_t* input, const int8_t* packed, int64_t rows,
              int64_t outputs, int64_t features) {
  using Ready = std::shared_ptr<const onednn::ReadyPrimitive>;
  static auto* const cache = new RecentCache<std::array<int64_t, 4>, Ready>(512);
  const auto prepare = [&] {
    const auto product = describe(rows, settled_layout(outputs, features));
    const std::vector<onednn::ReadyPrimitive::Operand> operands = {
        {DNNL_ARG_DST, product.dst_desc(), true},
        {DNNL_ARG_SRC, product.src_desc()},
        {DNNL_ARG_WEIGHTS, product.weights_desc()}};
    return std::make_shared<const onednn::ReadyPrimitive>(product, operands);
  };
  onednn::reporting_errors("linear", [&] {
    cache->get({rows, outputs, features, onednn::planned_threads()}, prepare)
        ->run({result, input, packed});
  });
}

}  // namespace at::cpu::byte_product
