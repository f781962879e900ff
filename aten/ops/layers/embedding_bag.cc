// Indices that belong to no bag go to a spare one after the last, which is then dropped. So no size
// depends on the data, and the host never waits for a device.
#include <tuple>

#include "taper/aten/ops/indexing/ops.gen.h"
#include "taper/aten/ops/layers/composites.h"
#include "taper/aten/ops/layers/ops.gen.h"
#include "taper/aten/ops/reduction/ops.gen.h"
#include "taper/aten/ops/sparse/ops.gen.h"

namespace at::composite {
namespace {

constexpr const char* kOp = "embedding_bag";

enum BagMode : uint8_t { kBagSum, kBagMean, kBagMax };

void check_index_vector(const char* name, const Tensor& tensor) {
  TORCH_CHECK(tensor.dim() == 1 && (tensor.scalar_type() == kLong || tensor.scalar_type() == kInt),
              kOp, ": ", name, " must be a vector of Long or Int, but got ", tensor.scalar_type(),
              " of sizes ", tensor.sizes());
}

// The bag that each of `count` positions lies in.
Tensor bag_of_each(const Tensor& offsets, int64_t count) {
  const int64_t bags = offsets.size(0);
  if (bags == 0) return at::zeros({count}, offsets.options());
  internal::require_between(offsets[0], 0, 0, "embedding_bag: offsets[0] has to be 0");
  const Tensor ends = at::constant_pad_nd(offsets, {-1, 1}, count);
  internal::require_between(
      ends - offsets, 0, count,
      "embedding_bag: offsets must not decrease, nor exceed the number of indices");
  return at::zeros({count + 1}, offsets.options())
      .index_add_(0, ends, at::ones_like(ends))
      .narrow(0, 0, count)
      .cumsum(0);
}

Tensor sum_by_bag(const Tensor& terms, const Tensor& bag, int64_t bags) {
  DimVector sizes(terms.sizes());
  sizes[0] = bags + 1;
  return at::zeros(sizes, terms.options()).index_add(0, bag, terms).narrow(0, 0, bags);
}

// The position of the first maximum of each bag in each column.
Tensor winners_by_bag(const Tensor& rows, const Tensor& bag, int64_t bags) {
  if (rows.is_cpu()) return internal::locate_group_maxima(rows, bag, bags + 1).narrow(0, 0, bags);
  // Positions are written in order of merit, and the last write stays.
  const Tensor order = rows.detach().argsort(/*stable=*/true, 0, /*descending=*/true).flip(0);
  return at::zeros({bags + 1, rows.size(1)}, order.options())
      .scatter_(0, bag.index({order}), order)
      .narrow(0, 0, bags);
}

// Whether `sum_bags` can read these rows where they lie. `embedding` reports those that are
// missing.
bool can_sum_without_gathering(const Tensor& weight, const Tensor& indices) {
  if (!weight.is_cpu() || !weight.is_contiguous() || weight.element_size() < 4) return false;
  return indices.numel() > 0 && indices.min().item<int64_t>() >= 0 &&
         indices.max().item<int64_t>() < weight.size(0);
}

}  // namespace

Tensor sum_bags(const Tensor& weight, const Tensor& indices, const Tensor& offsets,
                const Tensor& /*bag*/, bool /*scale_grad_by_freq*/, bool /*sparse*/) {
  const int64_t count = indices.size(0);
  return internal::compressed_product(at::constant_pad_nd(offsets.to(kLong), {0, 1}, count),
                                      indices.to(kLong).contiguous(), weight.new_ones({count}),
                                      weight);
}

std::tuple<Tensor, Tensor, Tensor, Tensor> embedding_bag_padding_idx(
    const Tensor& weight, const Tensor& indices, const Tensor& offsets, bool scale_grad_by_freq,
    int64_t mode, bool sparse, const Tensor& per_sample_weights, bool include_last_offset,
    std::optional<int64_t> padding_idx) {
  check_floating_input(kOp, weight);
  TORCH_CHECK(weight.dim() == 2, kOp, ": weight has to be a 2D Tensor, but got ", weight.sizes());
  check_index_vector("indices", indices);
  check_index_vector("offsets", offsets);
  TORCH_CHECK(mode >= kBagSum && mode <= kBagMax, kOp,
              ": mode must be 0 (sum), 1 (mean) or 2 (max), but got ", mode);
  if (per_sample_weights.defined()) {
    TORCH_CHECK(mode == kBagSum, kOp, ": per_sample_weights is only supported for mode sum");
    TORCH_CHECK(per_sample_weights.sizes() == indices.sizes(), kOp, ": per_sample_weights ",
                per_sample_weights.sizes(), " must have the sizes of indices ", indices.sizes());
  }
  const int64_t bags = offsets.size(0) - (include_last_offset ? 1 : 0), table = weight.size(0);
  TORCH_CHECK(bags >= 0, kOp, ": include_last_offset needs at least 1 offset, but got none");
  TORCH_CHECK(!padding_idx || (*padding_idx >= -table && *padding_idx < table), kOp,
              ": padding_idx must be within the number of embeddings; got ", padding_idx, " for ",
              table, " rows");
  const int64_t padding = padding_idx ? (*padding_idx + table) % table : -1;

  const Tensor offset2bag = bag_of_each(offsets.to(kLong), indices.size(0));
  const Tensor bag = padding_idx ? offset2bag.masked_fill(indices.eq(padding), bags) : offset2bag;
  const Tensor counts = sum_by_bag(at::ones_like(bag), bag, bags);
  const auto look_up = [&] {
    return at::embedding(weight, indices, padding, scale_grad_by_freq, sparse);
  };
  if (mode == kBagMax && indices.numel() > 0) {
    const Tensor rows = look_up();
    const Tensor winners = winners_by_bag(rows, bag, bags), is_empty = counts.eq(0).unsqueeze(1);
    return {rows.gather(0, winners).masked_fill_(is_empty, 0), offset2bag, counts,
            indices.to(kLong).index({winners}).masked_fill_(is_empty, 0)};
  }
  const bool has_plain_bags = bags > 0 && !padding_idx && !per_sample_weights.defined();
  Tensor sums;
  if (has_plain_bags && can_sum_without_gathering(weight, indices)) {
    sums = internal::sum_bags(weight, indices, offsets, bag, scale_grad_by_freq, sparse)
               .narrow(0, 0, bags);
  } else {
    Tensor rows = widened(look_up());
    if (per_sample_weights.defined()) rows = rows * per_sample_weights.unsqueeze(1);
    sums = sum_by_bag(rows, bag, bags);
  }
  const Tensor output = mode == kBagMean ? sums / counts.clamp_min(1).unsqueeze(1) : sums.clone();
  return {output.to(weight.scalar_type()), offset2bag, counts,
          at::zeros({bags, mode == kBagMax ? weight.size(1) : 0}, counts.options())};
}

}  // namespace at::composite
