#include "taper/data/transforms.h"

#include <algorithm>

namespace torch::data {
namespace {

Tensor per_channel(ArrayRef<double> values) {
  Tensor column = at::empty({static_cast<int64_t>(values.size()), 1, 1}, at::kFloat);
  std::copy(values.begin(), values.end(), column.data_ptr<float>());
  return column;
}

template <class E>
Tensor stack_member(std::vector<E>& batch, Tensor E::* member) {
  std::vector<Tensor> tensors;
  tensors.reserve(batch.size());
  for (E& example : batch) tensors.push_back(std::move(example.*member));
  return at::stack(tensors);
}

}  // namespace

detail::ChannelNormalizer::ChannelNormalizer(ArrayRef<double> means, ArrayRef<double> deviations)
    : mean(per_channel(means)), stddev(per_channel(deviations)) {
  TORCH_CHECK_VALUE(!means.empty() && !deviations.empty(),
                    "Normalize: mean and stddev each need one value, or one for each channel");
  TORCH_CHECK_VALUE(std::count(deviations.begin(), deviations.end(), 0.0) == 0,
                    "Normalize: stddev ", deviations, " has a zero, which cannot divide");
}

Tensor detail::ChannelNormalizer::normalize(const Tensor& input) const {
  return input.sub(mean).div(stddev);
}

namespace transforms {

Example<> Stack<Example<>>::apply_batch(std::vector<Example<>> batch) {
  return {stack_member(batch, &Example<>::data), stack_member(batch, &Example<>::target)};
}

TensorExample Stack<TensorExample>::apply_batch(std::vector<TensorExample> batch) {
  return stack_member(batch, &TensorExample::data);
}

}  // namespace transforms
}  // namespace torch::data
