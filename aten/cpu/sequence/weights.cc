#include "taper/aten/cpu/sequence/weights.h"

#include <algorithm>
#include <limits>

#include "taper/aten/cpu/simd/targets.h"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "taper/aten/cpu/sequence/weights.cc"
#include <hwy/foreach_target.h>

#include "taper/aten/cpu/simd/vec_math.h"

HWY_BEFORE_NAMESPACE();
namespace at::cpu::HWY_NAMESPACE {
namespace {

/// The columns of as many queries as a vector has lanes.
template <class T>
class Columns {
 public:
  using V = Vec<T>;

  HWY_INLINE Columns(const Weights<T>& weights, int64_t first)
      : data_(weights.matrix.data + first),
        stride_(weights.matrix.row_stride),
        rows_(weights.matrix.rows),
        diagonal_(weights.diagonal + first),
        seen_(std::min(rows_, diagonal_ + V::kLanes)),
        key_codes_(weights.key_codes),
        dropout_(weights.dropout),
        query_codes_(key_codes_ ? hn::LoadN(Codes(), weights.query_codes + first,
                                            weights.matrix.cols - first)
                                : hn::Zero(Codes())) {}

  HWY_INLINE void normalize(bool drops, bool* is_blind) const {
    for (int64_t key = diagonal_ + 1; key < seen_; ++key) {
      where(Mask<T>::first(key - diagonal_), kHidden, V::load(row(key))).store(row(key));
    }
    V peak = kHidden;
    for (int64_t key = 0; key < seen_; ++key) peak = at_least(peak, V::load(row(key)));
    peak = where(peak == kHidden, 0, peak);
    const V total = sum([&](int64_t key) HWY_ATTR {
      const V weight = exp(V::load(row(key)) - peak);
      weight.store(row(key));
      return weight;
    });
    (total == 0).store(is_blind);
    const V scale = where(total == 0, 0, 1 / total);
    for (int64_t key = 0; key < seen_; ++key) {
      const V weight = V::load(row(key)) * scale;
      (drops ? dropped(weight, key) : weight).store(row(key));
    }
    clear_unseen(data_);
  }

  HWY_INLINE void differentiate(T* gradient) const {
    const auto of_weight = [&](int64_t key)
                               HWY_ATTR { return dropped(V::load(gradient + key * stride_), key); };
    const V mean = sum([&](int64_t key) HWY_ATTR { return V::load(row(key)) * of_weight(key); });
    for (int64_t key = 0; key < seen_; ++key) {
      const V weight = V::load(row(key));
      (weight * (of_weight(key) - mean)).store(gradient + key * stride_);
      if (key_codes_) dropped(weight, key).store(row(key));
    }
    clear_unseen(gradient);
  }

 private:
  using Codes = hn::Rebind<int32_t, typename V::Tag>;
  static constexpr T kHidden = -std::numeric_limits<T>::infinity();

  HWY_INLINE T* row(int64_t key) const { return data_ + key * stride_; }

  HWY_INLINE void clear_unseen(T* columns) const {
    for (int64_t key = seen_; key < rows_; ++key) V(0).store(columns + key * stride_);
  }

  /// Adds `term(key)` over the keys, in runs, which keeps the error of a long sum small.
  template <class Term>
  HWY_INLINE V sum(const Term& term) const {
    constexpr int64_t kRun = 128;
    V total = 0;
    for (int64_t key = 0; key < seen_;) {
      V run = 0;
      for (const int64_t stop = std::min(seen_, key + kRun); key < stop; ++key) run += term(key);
      total += run;
    }
    return total;
  }

  HWY_INLINE V dropped(V values, int64_t key) const {
    if (!key_codes_) return values;
    const hn::RebindToUnsigned<Codes> words;
    const auto spread = [&](int32_t word) HWY_ATTR { return hn::Set(words, word); };
    auto hash = hn::Mul(hn::Xor(hn::BitCast(words, query_codes_), spread(key_codes_[key])),
                        spread(AttentionDropout::kFirstFactor));
    hash = hn::Mul(hn::Xor(hash, hn::ShiftRight<AttentionDropout::kFold>(hash)),
                   spread(AttentionDropout::kSecondFactor));
    const auto keeps = hn::Gt(hn::BitCast(Codes(), hash), hn::Set(Codes(), dropout_.threshold));
    const auto ones = hn::IfThenElseZero(keeps, hn::Set(Codes(), 1));
    if constexpr (sizeof(T) == sizeof(int32_t)) {
      return values * (V(hn::ConvertTo(typename V::Tag(), ones)) * dropout_.gain);
    } else {
      return values * (V(hn::PromoteTo(typename V::Tag(), ones)) * dropout_.gain);
    }
  }

  T* data_;
  int64_t stride_, rows_, diagonal_;
  int64_t seen_;  ///< The keys that any of these queries sees.
  const int32_t* key_codes_;
  AttentionDropout dropout_;
  hn::Vec<Codes> query_codes_;
};

template <class T>
void normalize_columns(const Weights<T>& weights, bool drops) {
  for (int64_t first = 0; first < weights.matrix.cols; first += Vec<T>::kLanes) {
    Columns<T>(weights, first).normalize(drops, weights.is_blind + first);
  }
}

template <class T>
void differentiate_columns(const Weights<T>& weights, T* gradient) {
  for (int64_t first = 0; first < weights.matrix.cols; first += Vec<T>::kLanes) {
    Columns<T>(weights, first).differentiate(gradient + first);
  }
}

}  // namespace
}  // namespace at::cpu::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
namespace at::cpu {

template <class T>
void normalize(const Weights<T>& weights, bool drops) {
  HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(normalize_columns<T>)(weights, drops);
}

template <class T>
void differentiate(const Weights<T>& weights, T* gradient) {
  HWY_EXPORT_AND_DYNAMIC_DISPATCH_T(differentiate_columns<T>)(weights, gradient);
}

template void normalize(const Weights<float>&, bool);
template void normalize(const Weights<double>&, bool);
template void differentiate(const Weights<float>&, float*);
template void differentiate(const Weights<double>&, double*);

}  // namespace at::cpu
#endif
