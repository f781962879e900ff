#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "taper/data/dataset.h"
#include "taper/data/example.h"

namespace torch::data::datasets {

/// 28 by 28 images of ten classes in MNIST's files, which Fashion-MNIST and KMNIST use too.
class MNIST : public Dataset<MNIST> {
 public:
  /// The pair of files to read: "train-*" or "t10k-*".
  enum class Mode { kTrain, kTest };

  /// Reads the images and labels in the folder `root`. Each file may be plain or gzipped.
  explicit MNIST(const std::string& root, Mode mode = Mode::kTrain);

  /// A [1, 28, 28] image and its 0-dimensional label.
  Example<> get(size_t index) override;

  std::optional<size_t> size() const override;

  /// Whether this is the training set.
  bool is_train() const noexcept { return mode_ == Mode::kTrain; }

  /// All images: [size, 1, 28, 28] floats from 0 to 1.
  const Tensor& images() const { return images_; }

  /// All labels: [size] integers from 0 to 9.
  const Tensor& targets() const { return targets_; }

 private:
  Mode mode_;
  Tensor images_;
  Tensor targets_;
};

}  // namespace torch::data::datasets
