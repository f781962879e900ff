#pragma once

#include <functional>
#include <utility>
#include <vector>

#include "taper/data/example.h"

namespace torch::data {
namespace detail {

/// Shifts and scales the channels of [channels, height, width] tensors.
struct ChannelNormalizer {
  ChannelNormalizer(ArrayRef<double> means, ArrayRef<double> deviations);

  /// Computes `(input - mean) / stddev`.
  Tensor normalize(const Tensor& input) const;

  Tensor mean;
  Tensor stddev;
};

}  // namespace detail

namespace transforms {

/// Turns one batch into another.
template <class InputBatch, class OutputBatch>
class BatchTransform {
 public:
  using InputBatchType = InputBatch;
  using OutputBatchType = OutputBatch;

  virtual ~BatchTransform() = default;

  /// The transformed batch.
  virtual OutputBatch apply_batch(InputBatch batch) = 0;
};

/// Turns each example of a batch into another.
template <class Input, class Output>
class Transform : public BatchTransform<std::vector<Input>, std::vector<Output>> {
 public:
  using InputType = Input;
  using OutputType = Output;

  /// The transformed example.
  virtual Output apply(Input input) = 0;

  std::vector<Output> apply_batch(std::vector<Input> batch) override {
    std::vector<Output> outputs;
    outputs.reserve(batch.size());
    for (auto&& input : batch) outputs.push_back(apply(std::move(input)));
    return outputs;
  }
};

/// Transforms the data of each example and keeps its target.
template <class Target = Tensor>
class TensorTransform : public Transform<Example<Tensor, Target>, Example<Tensor, Target>> {
 public:
  using E = Example<Tensor, Target>;

  /// The transformed data.
  virtual Tensor operator()(Tensor input) = 0;

  E apply(E input) override {
    input.data = (*this)(std::move(input.data));
    return input;
  }
};

/// A BatchTransform made from a function.
template <class Input, class Output = Input>
class BatchLambda : public BatchTransform<Input, Output> {
 public:
  using FunctionType = std::function<Output(Input)>;

  explicit BatchLambda(FunctionType function) : function_(std::move(function)) {}
  Output apply_batch(Input batch) override { return function_(std::move(batch)); }

 private:
  FunctionType function_;
};

/// A Transform made from a function.
template <class Input, class Output = Input>
class Lambda : public Transform<Input, Output> {
 public:
  using FunctionType = std::function<Output(Input)>;

  explicit Lambda(FunctionType function) : function_(std::move(function)) {}
  Output apply(Input input) override { return function_(std::move(input)); }

 private:
  FunctionType function_;
};

/// A TensorTransform made from a function.
template <class Target = Tensor>
class TensorLambda : public TensorTransform<Target> {
 public:
  using FunctionType = std::function<Tensor(Tensor)>;

  explicit TensorLambda(FunctionType function) : function_(std::move(function)) {}
  Tensor operator()(Tensor input) override { return function_(std::move(input)); }

 private:
  FunctionType function_;
};

/// Computes `(data - mean) / stddev`, with one value of each in all or for each channel.
template <class Target = Tensor>
struct Normalize : TensorTransform<Target>, detail::ChannelNormalizer {
  Normalize(ArrayRef<double> means, ArrayRef<double> deviations)
      : ChannelNormalizer(means, deviations) {}
  Tensor operator()(Tensor input) override { return normalize(input); }
};

/// Merges the examples of a batch into one `T`.
template <class T, class Batch = std::vector<T>>
using Collation = BatchTransform<Batch, T>;

/// A Collation made from a function.
template <class T, class Batch = std::vector<T>>
using Collate = BatchLambda<Batch, T>;

/// Stacks the data of a batch, and its targets if it has any, along a new first dimension.
template <class T = Example<>>
struct Stack;

template <>
struct Stack<Example<>> : Collation<Example<>> {
  Example<> apply_batch(std::vector<Example<>> batch) override;
};

template <>
struct Stack<TensorExample> : Collation<TensorExample> {
  TensorExample apply_batch(std::vector<TensorExample> batch) override;
};

}  // namespace transforms
}  // namespace torch::data
