// Sums along a walk.

#include <algorithm>
#include <bit>
#include <span>
#include <type_traits>

#include "taper/aten/core/visit_dtype.h"
#include "taper/aten/cpu/copy.h"
#include "taper/aten/cpu/indexing/walk.h"
#include "taper/aten/cpu/scratch.h"
#include "taper/aten/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "taper/aten/cpu/indexing/accumulate.cc"
#include <hwy/foreach_target.h>

#include "taper/aten/cpu/simd/vec.h"

HWY_BEFORE_NAMESPACE();
namespace at::cpu::HWY_NAMESPACE {
namespace {

/// Loads one vector of `Sum` from as many `T`, which is `Sum` or narrower.
template <class Sum, class T>
HWY_INLINE Vec<Sum> load_as(const T* from) {
  if constexpr (std::is_same_v<Sum, T>) {
    return Vec<Sum>::load(from);
  } else {
    using Tag = typename Vec<Sum>::Tag;
    return hn::PromoteTo(Tag(), hn::LoadU(hn::Rebind<T, Tag>(), from));
  }
}

template <class Sum, class T>
void add_row(Sum* sums, const T* terms, int64_t count, Sum alpha) {
  using V = Vec<Sum>;
  int64_t i = 0;
  for (; i + V::kLanes <= count; i += V::kLanes) {
    (V::load(sums + i) + load_as<Sum>(terms + i) * alpha).store(sums + i);
  }
  for (; i < count; ++i) sums[i] += terms[i] * alpha;
}

template <class Sum, class T = Sum>
void add_rows(Sum* sums, const T* terms, const WalkTile& tile, Sum alpha) {
  tile.for_each_row([=, count = tile.columns.size](int64_t indexed, int64_t plain)
                        HWY_ATTR { add_row(sums + indexed, terms + plain, count, alpha); });
}

void add_float_rows_to_doubles(double* sums, const float* terms, const WalkTile& tile,
                               double alpha) {
  add_rows(sums, terms, tile, alpha);
}

}  // namespace
}  // namespace at::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace at::cpu {
namespace {

HWY_EXPORT(add_float_rows_to_doubles);

/// A float that takes this many terms one by one may have lost its sixth digit.
constexpr int64_t kLongSum = 1024;
/// Sorting an index takes about as long as converting this many elements.
constexpr int64_t kSortCost = 64;

template <class Sum, class T>
void add_term(Sum& sum, T term, Sum alpha) {
  if constexpr (std::is_same_v<Sum, bool>) {
    sum = sum || (term && alpha);
  } else if constexpr (std::is_integral_v<Sum>) {
    sum += uint64_t{term} * alpha;
  } else {
    sum += static_cast<compute_t<T>>(term) * alpha;
  }
}

template <class Sum, class T>
void add_tile(Sum* sums, const T* terms, const WalkTile& tile, Sum alpha) {
  if (!tile.has_whole_rows) {
    tile.for_each_element(
        [=](int64_t indexed, int64_t plain) { add_term(sums[indexed], terms[plain], alpha); });
  } else if constexpr (std::is_same_v<Sum, double> && std::is_same_v<T, float>) {
    HWY_DYNAMIC_DISPATCH(add_float_rows_to_doubles)(sums, terms, tile, alpha);
  } else if constexpr (std::is_floating_point_v<T>) {
    HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(add_rows<T>)(sums, terms, tile, alpha);
  } else {
    tile.for_each_row([=, count = tile.columns.size](int64_t indexed, int64_t plain) {
      for (int64_t i = 0; i < count; ++i) add_term(sums[indexed + i], terms[plain + i], alpha);
    });
  }
}

template <class Sum, class T>
void add_along(const TensorBase& indexed, const TensorBase& plain, const Walk& walk, Sum alpha) {
  Sum* sums = static_cast<Sum*>(indexed.data_ptr());
  const T* terms = static_cast<const T*>(plain.data_ptr());
  for_each_tile(walk, WalkTarget::kIndexed,
                [=](const WalkTile& tile) { add_tile(sums, terms, tile, alpha); });
}

/// Whether one element may receive more than `limit` terms. It can err only by saying yes.
bool may_receive_more_than(const Walk& walk, int64_t limit) {
  int64_t indices = 1;
  int64_t terms_per_index = 1;
  for (const WalkAxis& axis : walk.axes) {
    if (axis.indexed == 0) (axis.index == 0 ? terms_per_index : indices) *= axis.size;
  }
  if (indices * terms_per_index <= limit) return false;

  // Equal indices hash to one bucket, so no value is more frequent than the fullest bucket.
  const int64_t count = walk.index.numel();
  const int bits = std::bit_width(static_cast<uint64_t>(count / 128 + 1));
  const Scratch<int32_t> buckets(int64_t{1} << bits);
  std::fill_n(buckets.data(), int64_t{1} << bits, 0);
  const int64_t* index = walk.index.const_data_ptr<int64_t>();
  constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  const int64_t most_repeats = limit / terms_per_index;
  return std::any_of(index, index + count, [&](uint64_t value) {
    return ++buckets[static_cast<int64_t>(value * kGoldenRatio >> (64 - bits))] > most_repeats;
  });
}

/// Sums in a double copy of all of `indexed`.
void add_in_double(const TensorBase& indexed, const TensorBase& plain, const Walk& walk,
                   double alpha) {
  const TensorBase sums = allocate(Spec::strided(indexed.sizes(), indexed.strides(), kDouble));
  copy_into(sums, indexed);
  visit_dtype<float, Half, BFloat16>(indexed.scalar_type(), "index_add", [&]<class T>() {
    add_along<double, T>(sums, plain, walk, alpha);
  });
  copy_into(indexed, sums);
}

/// The same for only the slices that the index names, such as a few rows of a large table.
void add_slices_in_double(const TensorBase& indexed, const TensorBase& plain, const Walk& walk,
                          double alpha) {
  const int64_t count = walk.index.numel();
  const int64_t* index = walk.index.const_data_ptr<int64_t>();
  const TensorBase sorted = allocate(Spec(count, kLong));
  std::span named(sorted.data_ptr<int64_t>(), count);
  std::copy_n(index, count, named.begin());
  std::ranges::sort(named);
  named = named.first(count - std::ranges::unique(named).size());

  // `into_slices` is the walk with the named slices, packed together, in the place of `indexed`.
  Walk into_slices{allocate(Spec(count, kLong)), std::ssize(named), 1, walk.axes};
  std::transform(index, index + count, into_slices.index.data_ptr<int64_t>(), [&](int64_t value) {
    return std::ranges::lower_bound(named, value) - named.begin();
  });
  Walk packing{sorted, walk.bound, walk.scale, {}};
  for (size_t a = walk.axes.size(); a-- > 0;) {
    const WalkAxis& axis = walk.axes[a];
    if (axis.indexed == 0) continue;
    packing.axes.insert(packing.axes.begin(), {axis.size, axis.indexed, into_slices.scale});
    into_slices.axes[a].indexed = into_slices.scale;
    into_slices.scale *= axis.size;
  }
  packing.axes.insert(packing.axes.begin(), {std::ssize(named), 0, into_slices.scale, 1});

  const TensorBase slices = allocate(Spec(packing.numel(), indexed.scalar_type()));
  read_indexed(slices, indexed, packing);
  add_in_double(slices, plain, into_slices, alpha);
  write_indexed(indexed, slices, packing);
}

}  // namespace

void add_indexed(const TensorBase& indexed, const TensorBase& plain, const Walk& walk,
                 const Scalar& alpha) {
  if (walk.numel() == 0) return;
  const ScalarType dtype = indexed.scalar_type();
  if (dtype == kBool) {
    add_along<bool, bool>(indexed, plain, walk, alpha.toBool());
  } else if (isIntegralType(dtype, /*include_bool=*/false)) {
    // Unsigned arithmetic wraps to the same bits that signed would.
    visit_element_size(dtype, "index_add", [&]<class T>() {
      add_along<T, T>(indexed, plain, walk, static_cast<T>(alpha.toLong()));
    });
  } else if (dtype == kDouble) {
    add_along<double, double>(indexed, plain, walk, alpha.toDouble());
  } else if (dtype == kFloat && !may_receive_more_than(walk, kLongSum)) {
    add_along<float, float>(indexed, plain, walk, static_cast<float>(alpha.toDouble()));
  } else if (indexed.numel() > walk.numel() + kSortCost * walk.index.numel()) {
    add_slices_in_double(indexed, plain, walk, alpha.toDouble());
  } else {
    add_in_double(indexed, plain, walk, alpha.toDouble());
  }
}

}  // namespace at::cpu
#endif
