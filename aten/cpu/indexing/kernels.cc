// Each kernel plans its walk first, which checks the indices, and only then writes.

#include <cmath>
#include <functional>

#include "taper/aten/core/visit_dtype.h"
#include "taper/aten/cpu/copy.h"
#include "taper/aten/cpu/indexing/kernels.gen.h"
#include "taper/aten/cpu/indexing/plan.h"

namespace at::cpu {
namespace {

/// Gives `result` the values of `self`, which in the in-place form it has already.
void start_from(const TensorBase& result, const TensorBase& self) {
  if (!result.is_same(self)) copy_into(result, self);
}

TensorBase tensor_holding(const Scalar& value, ScalarType dtype) {
  TensorBase tensor = allocate(Spec({}, dtype));
  fill_with(tensor, value);
  return tensor;
}

/// Copies each plain element that is NaN, or `beats` its indexed one, over that.
template <class T, class Beats>
void write_winners(T* indexed, const T* plain, const Walk& walk, Beats beats) {
  const auto offer = [=](int64_t place, int64_t source) {
    const compute_t<T> value = plain[source], held = indexed[place];
    indexed[place] = static_cast<T>(std::isnan(value) ? value : beats(value, held) ? value : held);
  };
  for_each_tile(walk, WalkTarget::kIndexed, [&](const WalkTile& tile) {
    if (!tile.has_whole_rows) return tile.for_each_element(offer);
    tile.for_each_row([=, count = tile.columns.size](int64_t place, int64_t source) {
#pragma omp simd
      for (int64_t i = 0; i < count; ++i) offer(place + i, source + i);
    });
  });
}

}  // namespace

void index_select(const TensorBase& result, const TensorBase& self, int64_t dim,
                  const TensorBase& index) {
  read_indexed(result, self, plan_slices("index_select", self, dim, index, result));
}

void embedding(const TensorBase& result, const TensorBase& weight, const TensorBase& indices,
               int64_t /*padding_idx*/, bool /*scale_grad_by_freq*/, bool /*sparse*/) {
  read_indexed(result, weight, plan_slices("embedding", weight, 0, indices, result));
}

void index_add(const TensorBase& result, const TensorBase& self, int64_t dim,
               const TensorBase& index, const TensorBase& source, const Scalar& alpha) {
  const Walk walk = plan_slices("index_add", result, dim, index, source);
  start_from(result, self);
  add_indexed(result, source, walk, alpha);
}

void index_copy(const TensorBase& result, const TensorBase& self, int64_t dim,
                const TensorBase& index, const TensorBase& source) {
  const Walk walk = plan_slices("index_copy", result, dim, index, source);
  start_from(result, self);
  write_indexed(result, source, walk);
}

void index_fill(const TensorBase& result, const TensorBase& self, int64_t dim,
                const TensorBase& index, const Scalar& value) {
  const TensorBase filler = tensor_holding(value, self.scalar_type());
  SmallVector<TensorBase, 5> indices(wrap_dim("index_fill", dim, self.dim()), TensorBase());
  indices.push_back(index);
  const TensorBase target =
      result.dim() > 0 ? result : alias_with(result, {{1}, {1}, result.storage_offset()});
  const Walk walk = plan_advanced("index_fill", target, indices, filler);
  start_from(result, self);
  write_indexed(target, filler, walk);
}

void gather(const TensorBase& result, const TensorBase& self, int64_t dim, const TensorBase& index,
            bool /*sparse_grad*/) {
  read_indexed(result, self, plan_elements("gather", self, dim, index, result));
}

void scatter(const TensorBase& result, const TensorBase& self, int64_t dim, const TensorBase& index,
             const TensorBase& src) {
  const Walk walk = plan_elements("scatter", result, dim, index, src);
  start_from(result, self);
  write_indexed(result, src, walk);
}

void scatter_value(const TensorBase& result, const TensorBase& self, int64_t dim,
                   const TensorBase& index, const Scalar& value) {
  scatter(result, self, dim, index, tensor_holding(value, self.scalar_type()));
}

void scatter_add(const TensorBase& result, const TensorBase& self, int64_t dim,
                 const TensorBase& index, const TensorBase& src) {
  const Walk walk = plan_elements("scatter_add", result, dim, index, src);
  start_from(result, self);
  add_indexed(result, src, walk);
}

void scatter_best(const TensorBase& result, const TensorBase& self, int64_t dim,
                  const TensorBase& index, const TensorBase& src, bool largest) {
  const Walk walk = plan_elements("scatter_reduce", result, dim, index, src);
  start_from(result, self);
  if (walk.numel() == 0) return;
  visit_storable(self.scalar_type(), "scatter_reduce", [&]<class T>() {
    T* const indexed = result.data_ptr<T>();
    if (largest) return write_winners(indexed, src.const_data_ptr<T>(), walk, std::greater());
    write_winners(indexed, src.const_data_ptr<T>(), walk, std::less());
  });
}

void index_integers(const TensorBase& result, const TensorBase& self,
                    ArrayRef<TensorBase> indices) {
  read_indexed(result, self, plan_advanced("index", self, indices, result));
}

void index_put_integers(const TensorBase& result, const TensorBase& self,
                        ArrayRef<TensorBase> indices, const TensorBase& values, bool accumulate) {
  const Walk walk = plan_advanced("index_put", result, indices, values);
  start_from(result, self);
  if (accumulate) {
    add_indexed(result, values, walk);
  } else {
    write_indexed(result, values, walk);
  }
}

}  // namespace at::cpu
