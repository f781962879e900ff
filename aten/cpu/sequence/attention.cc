// Attention, for one block of queries against all keys at a time.
//
// A block's weights are an ordinary softmax, so backward can compute them again from the inputs
// alone. It keeps no output, which may therefore be written to, and no log-sum-exp, which loses the
// weights of a query whose scores are all huge.

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <limits>

#include "taper/aten/core/parallel.h"
#include "taper/aten/cpu/copy.h"
#include "taper/aten/cpu/matmul/gemm.h"
#include "taper/aten/cpu/matmul/matrix_copy.h"
#include "taper/aten/cpu/matmul/product_type.h"
#include "taper/aten/cpu/scratch.h"
#include "taper/aten/cpu/sequence/kernels.gen.h"
#include "taper/aten/cpu/sequence/weights.h"

namespace at::cpu {
namespace {

/// `tensor` in the dtype that it computes in, with its own strides if it has that already.
TensorBase computable(const TensorBase& tensor) {
  const ScalarType dtype = compute_type(tensor.scalar_type());
  return dtype == tensor.scalar_type() ? tensor : dense(tensor, dtype);
}

struct Problem {
  int64_t samples() const { return query.size(0); }
  int64_t heads() const { return query.size(1); }
  int64_t groups() const { return key.size(1); }
  int64_t queries() const { return query.size(2); }
  int64_t keys() const { return key.size(2); }
  int64_t blocks() const { return blocks_covering(queries(), kBlockQueries); }

  /// How many tasks of this many blocks repay a thread.
  int64_t grain(int64_t blocks_per_task) const {
    const int64_t per_score = query.size(3) + value.size(3) + 32;
    return kWorkPerThread / blocks_per_task / std::min(queries(), kBlockQueries) / keys() /
               per_score +
           1;
  }

  TensorBase query, key, value, bias, query_codes, key_codes;
  double dropout;
  bool is_causal;
  double scale;
};

/// One matrix of a tensor of four dimensions, each of which may broadcast. Null if it is undefined.
template <class T>
Matrix<T> head_of(const TensorBase& tensor, int64_t sample, int64_t head) {
  if (!tensor.defined()) return {};
  const IntArrayRef sizes = tensor.sizes(), strides = tensor.strides();
  const auto stride = [&](int dim) { return sizes[dim] == 1 ? 0 : strides[dim]; };
  return {elements<T>(tensor) + sample * stride(0) + head * stride(1), sizes[2], sizes[3],
          stride(2), stride(3)};
}

/// One thread's working memory, which serves block after block.
template <class T>
class Block {
 public:
  explicit Block(const Problem& problem)
      : problem_(problem),
        stride_(padded_to(std::min(problem.queries(), kBlockQueries), kQueryPadding)),
        transposed_(std::max(problem.query.size(3), problem.value.size(3)) * stride_),
        scores_(score_buffer()) {}

  /// Moves to a block and computes its weights, after dropout if `drops`.
  void weigh(int64_t sample, int64_t head, int64_t index, bool drops) {
    const Problem& p = problem_;
    sample_ = sample;
    head_ = head;
    first_ = index * kBlockQueries;
    queries_ = std::min(kBlockQueries, p.queries() - first_);
    keys_ = p.is_causal ? std::min(p.keys(), first_ + queries_) : p.keys();
    // Scaling first keeps a product from overflowing where its score fits.
    const Matrix<T> columns = transpose(query_rows(p.query));
    const auto scale = static_cast<T>(p.scale);
    for (int64_t row = 0; row < columns.rows; ++row) {
      T* const values = &columns(row, 0);
#pragma omp simd
      for (int64_t query = 0; query < columns.cols; ++query) values[query] *= scale;
    }
    const Matrix<T> bias = head_of<T>(p.bias, sample, head).block(first_, 0, queries_, keys_);
    gemm<T>({.c = scores(scores_), .a = key_rows(p.key), .b = columns, .addend = bias.t()});
    normalize(weights(), drops);
    for (int64_t query = 0; query < queries_; ++query) {
      if (is_blind_[query] && !hides_all(bias, query)) mark_undefined(query);
    }
  }

  /// Writes the block's rows of the result.
  void mix(const TensorBase& result) {
    gemm<T>({.c = query_rows(result), .a = scores(scores_).t(), .b = key_rows(problem_.value)});
    clear_blind(query_rows(result));
  }

  /// Writes the block's rows of the query's gradient, and adds to those of the key and the value.
  void propagate(const TensorBase& grad, const TensorBase& of_query, const TensorBase& of_key,
                 const TensorBase& of_value) {
    const Problem& p = problem_;
    if (!gradient_.data()) {
      gradient_ = score_buffer();
      seed_ = Scratch<T>(kBlockQueries * grad.size(3));
    }
    const Matrix<T> seed = row_major(seed_.data(), queries_, grad.size(3));
    copy_matrix<T>(seed, query_rows(grad));
    clear_blind(seed);
    const Matrix<T> of_scores = scores(gradient_);
    gemm<T>({.c = of_scores, .a = key_rows(p.value), .b = transpose(seed)});
    differentiate(weights(), of_scores.data);

    const auto scale = static_cast<T>(p.scale);
    if (of_value.defined()) {
      const Matrix<T> sum = key_rows(of_value);
      gemm<T>({.c = sum, .a = scores(scores_), .b = seed, .addend = sum});
    }
    if (of_key.defined()) {
      const Matrix<T> sum = key_rows(of_key);
      gemm<T>({.c = sum, .a = of_scores, .b = query_rows(p.query), .addend = sum, .alpha = scale});
    }
    if (of_query.defined()) {
      gemm<T>(
          {.c = query_rows(of_query), .a = of_scores.t(), .b = key_rows(p.key), .alpha = scale});
    }
  }

 private:
  /// The padding is read, so a buffer that has any starts as zeros.
  Scratch<T> score_buffer() const {
    Scratch<T> buffer(problem_.keys() * stride_);
    if (problem_.queries() % kQueryPadding != 0) {
      std::fill_n(buffer.data(), problem_.keys() * stride_, T{0});
    }
    return buffer;
  }

  Matrix<T> scores(const Scratch<T>& buffer) const {
    return {buffer.data(), keys_, queries_, stride_, 1};
  }

  Matrix<T> query_rows(const TensorBase& tensor) const {
    return head_of<T>(tensor, sample_, head_).block(first_, 0, queries_, tensor.size(3));
  }

  Matrix<T> key_rows(const TensorBase& tensor) const {
    const int64_t group = head_ / (problem_.heads() / problem_.groups());
    return head_of<T>(tensor, sample_, group).block(0, 0, keys_, tensor.size(3));
  }

  Matrix<T> transpose(const Matrix<T>& rows) {
    const Matrix<T> columns{transposed_.data(), rows.cols, rows.rows, stride_, 1};
    copy_matrix<T>(columns, rows.t());
    return columns;
  }

  bool hides_all(const Matrix<T>& bias, int64_t query) const {
    const int64_t seen = problem_.is_causal ? std::min(keys_, first_ + query + 1) : keys_;
    for (int64_t key = 0; key < seen; ++key) {
      if (!bias.data || bias(query, key) != -std::numeric_limits<T>::infinity()) return false;
    }
    return true;
  }

  /// Scores that are all -inf without being masked have overflowed, which must show.
  void mark_undefined(int64_t query) {
    is_blind_[query] = false;
    for (int64_t key = 0; key < keys_; ++key) scores(scores_)(key, query) = NAN;
  }

  /// Weights of zero would still pass on an infinity, as NaN.
  void clear_blind(const Matrix<T>& rows) const {
    for (int64_t query = 0; query < queries_; ++query) {
      if (is_blind_[query]) std::fill_n(&rows(query, 0), rows.cols, T{0});
    }
  }

  Weights<T> weights() {
    const Problem& p = problem_;
    const int32_t* codes = elements<int32_t>(p.query_codes);
    return {.matrix = scores(scores_),
            .diagonal = p.is_causal ? first_ : keys_,
            .query_codes =
                codes ? codes + (sample_ * p.heads() + head_) * p.queries() + first_ : nullptr,
            .key_codes = elements<int32_t>(p.key_codes),
            .dropout = AttentionDropout(p.dropout),
            .is_blind = is_blind_.data()};
  }

  const Problem& problem_;
  int64_t stride_;
  Scratch<T> transposed_, scores_, gradient_, seed_;
  std::array<bool, kBlockQueries> is_blind_{};
  int64_t sample_ = 0, head_ = 0, first_ = 0, queries_ = 0, keys_ = 0;
};

template <class T>
void attend(const Problem& p, const TensorBase& result) {
  const int64_t blocks = p.blocks();
  parallel_for(0, p.samples() * p.heads() * blocks, p.grain(1), [&](int64_t begin, int64_t end) {
    Block<T> block(p);
    for (int64_t task = begin; task < end; ++task) {
      // Causal blocks see ever more keys, so taking them from both ends in turn evens the work.
      const int64_t head = task / blocks, turn = task % blocks;
      const int64_t index = turn % 2 == 0 ? turn / 2 : blocks - 1 - turn / 2;
      block.weigh(head / p.heads(), head % p.heads(), index, /*drops=*/true);
      block.mix(result);
    }
  });
}

/// A head of keys belongs to one thread, so its gradient is summed in one order.
template <class T>
void propagate(const Problem& p, const TensorBase& grad, const TensorBase& of_query,
               const TensorBase& of_key, const TensorBase& of_value) {
  const int64_t sharing = p.heads() / p.groups(), blocks = sharing * p.blocks();
  parallel_for(0, p.samples() * p.groups(), p.grain(blocks), [&](int64_t begin, int64_t end) {
    Block<T> block(p);
    for (int64_t task = begin; task < end; ++task) {
      const int64_t sample = task / p.groups(), group = task % p.groups();
      for (const TensorBase* sums : {&of_key, &of_value}) {
        const Matrix<T> sum = head_of<T>(*sums, sample, group);
        std::fill_n(sum.data, sum.rows * sum.cols, T{0});
      }
      for (int64_t i = 0; i < blocks; ++i) {
        block.weigh(sample, group * sharing + i / p.blocks(), i % p.blocks(), /*drops=*/false);
        block.propagate(grad, of_query, of_key, of_value);
      }
    }
  });
}

Problem problem_of(const TensorBase& query, const TensorBase& key, const TensorBase& value,
                   const TensorBase& bias, const TensorBase& query_codes,
                   const TensorBase& key_codes, double dropout, bool is_causal, double scale) {
  return {
      computable(query),      computable(key), computable(value), bias, dense(query_codes, kInt),
      dense(key_codes, kInt), dropout,         is_causal,         scale};
}

}  // namespace

void attention(const TensorBase& result, const TensorBase& /*kept_output*/,
               const TensorBase& /*log_sum_exp*/, const TensorBase& query, const TensorBase& key,
               const TensorBase& value, const TensorBase& bias, const TensorBase& query_codes,
               const TensorBase& key_codes, double dropout, bool is_causal, double scale,
               bool keeps) {
  TORCH_INTERNAL_ASSERT(!keeps, "attention: the CPU keeps nothing for backward");
  const Problem problem =
      problem_of(query, key, value, bias, query_codes, key_codes, dropout, is_causal, scale);
  const ScalarType dtype = problem.query.scalar_type();
  const StagedOutput staged(result, dtype);
  (dtype == kDouble ? attend<double> : attend<float>)(problem, staged.tensor());
  staged.commit();
}

void attention_backward(const TensorBase& grad_query, const TensorBase& grad_key,
                        const TensorBase& grad_value, const TensorBase& grad_output,
                        const TensorBase& query, const TensorBase& key, const TensorBase& value,
                        const TensorBase& bias, const TensorBase& query_codes,
                        const TensorBase& key_codes, double dropout, bool is_causal, double scale,
                        const TensorBase& /*output*/, const TensorBase& /*log_sum_exp*/,
                        std::array<bool, 3> /*wanted*/) {
  const Problem problem =
      problem_of(query, key, value, bias, query_codes, key_codes, dropout, is_causal, scale);
  const ScalarType dtype = problem.query.scalar_type();
  const StagedOutput of_query(grad_query, dtype), of_key(grad_key, dtype),
      of_value(grad_value, dtype);
  (dtype == kDouble ? propagate<double> : propagate<float>)(problem, computable(grad_output),
                                                            of_query.tensor(), of_key.tensor(),
                                                            of_value.tensor());
  for (const StagedOutput* staged : {&of_query, &of_key, &of_value}) staged->commit();
}

}  // namespace at::cpu
