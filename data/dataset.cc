#include "taper/data/dataset.h"

namespace torch::data::datasets {

TensorDataset::TensorDataset(Tensor examples) : tensor(std::move(examples)) {
  TORCH_CHECK(tensor.defined() && tensor.dim() > 0,
              "TensorDataset: the tensor needs a first dimension that counts the examples");
}

TensorDataset::TensorDataset(const std::vector<Tensor>& examples)
    : TensorDataset(at::stack(examples)) {}

TensorExample TensorDataset::get(size_t index) {
  TORCH_CHECK_INDEX(index < *size(), "TensorDataset: index ", index, " is out of range for ",
                    *size(), " examples");
  return tensor.select(0, static_cast<int64_t>(index));
}

std::optional<size_t> TensorDataset::size() const { return tensor.size(0); }

}  // namespace torch::data::datasets
