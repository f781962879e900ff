#include "taper/aten/cuda/sequence/attention_graph.h"

#include <utility>

namespace at::cuda::cudnn {
namespace {

using Value = Fusion::Value;

constexpr auto kAdd = CUDNN_POINTWISE_ADD, kSubtract = CUDNN_POINTWISE_SUB,
               kMultiply = CUDNN_POINTWISE_MUL, kExp = CUDNN_POINTWISE_EXP;
constexpr auto kSum = CUDNN_REDUCE_TENSOR_ADD;

class Builder {
 public:
  explicit Builder(const AttentionProblem& problem)
      : problem_(problem),
        half_(form(kQuery).type),
        query_(stored(kQuery)),
        key_columns_(graph_.stored(kKey, form(kKey).transposed())),
        scale_(graph_.number(kScale)) {}

  Fusion forward() && {
    const Value scores = causal(biased_scores());
    const Value top = graph_.reduce(CUDNN_REDUCE_TENSOR_MAX, scores, for_each_query(1));
    const Value terms = graph_.map(kExp, {graph_.map(kSubtract, {scores, top})});
    const Value total = graph_.reduce(kSum, terms, for_each_query(1));
    // The pattern has the log-sum-exp even where nothing reads it.
    graph_.map(kAdd, {top, graph_.map(CUDNN_POINTWISE_LOG, {total})},
               problem_.forms[kLogSumExp] ? stored(kLogSumExp) : for_each_query(1));
    const Value weights =
        graph_.map(CUDNN_POINTWISE_DIV, {terms, total}, graph_.passing(terms.form.as(half_)));
    graph_.product(weights, stored(kValue), stored(kOutput));
    return std::move(graph_);
  }

  Fusion backward() && {
    const Value seed = stored(kGradOutput);
    const Value sums =
        graph_.reduce(kSum, graph_.map(kMultiply, {seed, stored(kOutput)}), for_each_query(1));
    // The pattern has a factor for dropout here, whether or not there is any.
    const Value row_products =
        graph_.map(kMultiply, {sums, graph_.number(kOne)}, stored(kRowProducts));

    const Value weights =
        graph_.map(kExp, {causal(graph_.map(kSubtract, {biased_scores(), stored(kLogSumExp)}))});
    sum_over_queries(weights, seed, kGradValue);

    const Value of_weights = graph_.product(seed, graph_.stored(kValue, form(kValue).transposed()),
                                            for_each_query(keys()));
    const Value of_scores =
        graph_.map(kMultiply, {graph_.map(kSubtract, {of_weights, row_products}), weights});
    const Value of_products = graph_.map(kMultiply, {of_scores, scale_});
    sum_over_queries(of_products, query_, kGradKey);

    const Value key_rows =
        graph_.reshape(key_columns_, graph_.passing(form(kKey).as(CUDNN_DATA_FLOAT)));
    graph_.map(CUDNN_POINTWISE_IDENTITY,
               {graph_.product(of_products, key_rows, stored(kWideGradQuery))}, stored(kGradQuery));
    return std::move(graph_);
  }

 private:
  const Form& form(AttentionOperand id) const { return problem_.forms[id].value(); }
  int64_t keys() const { return form(kKey).sizes[2]; }
  Value stored(AttentionOperand id) { return graph_.stored(id, form(id)); }

  Value for_each_query(int64_t count) {
    Dims sizes = form(kQuery).sizes;
    sizes[3] = count;
    return graph_.passing(Form::dense(sizes));
  }

  Value biased_scores() {
    const Value products = graph_.product(query_, key_columns_, for_each_query(keys()));
    const Value scores = graph_.map(kMultiply, {products, scale_});
    return problem_.forms[kBias] ? graph_.map(kAdd, {scores, stored(kBias)}) : scores;
  }

  Value causal(const Value& scores) {
    if (!problem_.is_causal) return scores;
    const Value is_seen = graph_.map(CUDNN_POINTWISE_CMP_GE,
                                     {graph_.positions(scores, 2), graph_.positions(scores, 3)},
                                     graph_.passing(scores.form.as(CUDNN_DATA_BOOLEAN)));
    return graph_.map(CUDNN_POINTWISE_BINARY_SELECT,
                      {scores, graph_.number(kMinusInfinity), is_seen});
  }

  /// Stores `factors.T @ rows`, summed over the heads of queries that share a head of the result.
  void sum_over_queries(const Value& factors, const Value& rows, AttentionOperand result) {
    const Value turned =
        graph_.reshape(factors, graph_.passing(factors.form.transposed().as(half_)));
    Dims sizes = form(result).sizes;
    sizes[1] = form(kQuery).sizes[1];
    if (sizes == form(result).sizes) {
      graph_.product(turned, rows, stored(result));
    } else {
      const Value each = graph_.product(turned, rows, graph_.passing(Form::dense(sizes, half_)));
      graph_.reduce(kSum, each, stored(result));
    }
  }

  const AttentionProblem& problem_;
  Fusion graph_;
  cudnnDataType_t half_;
  Value query_, key_columns_, scale_;
};

}  // namespace

Fusion attention_graph(const AttentionProblem& problem) {
  return problem.is_backward() ? Builder(problem).backward() : Builder(problem).forward();
}

}  // namespace at::cuda::cudnn
