// ResNet-18, with the names that timm and torchvision give its weights.
#pragma once

#include <torch/torch.h>

namespace resnet {

namespace nn = torch::nn;

inline nn::Conv2d convolution(int64_t inputs, int64_t outputs, int64_t size, int64_t stride) {
  return nn::Conv2d(
      nn::Conv2dOptions(inputs, outputs, size).stride(stride).padding(size / 2).bias(false));
}

/// Adds two convolutions to its input. One that widens the image also halves its sides.
struct BlockImpl : nn::Module {
  BlockImpl(int64_t inputs, int64_t outputs) {
    const int64_t stride = inputs == outputs ? 1 : 2;
    conv1 = register_module("conv1", convolution(inputs, outputs, 3, stride));
    bn1 = register_module("bn1", nn::BatchNorm2d(outputs));
    conv2 = register_module("conv2", convolution(outputs, outputs, 3, 1));
    bn2 = register_module("bn2", nn::BatchNorm2d(outputs));
    if (inputs == outputs) return;
    downsample = register_module(
        "downsample", nn::Sequential(convolution(inputs, outputs, 1, 2), nn::BatchNorm2d(outputs)));
  }

  torch::Tensor forward(const torch::Tensor& x) {
    const torch::Tensor change = bn2(conv2(bn1(conv1(x)).relu()));
    return (change + (downsample ? downsample->forward(x) : x)).relu();
  }

  nn::Conv2d conv1{nullptr}, conv2{nullptr};
  nn::BatchNorm2d bn1{nullptr}, bn2{nullptr};
  nn::Sequential downsample{nullptr};
};
TORCH_MODULE(Block);

/// From standardized images of [batch, 3, height, width] to a score for each class.
struct ResNet18Impl : nn::Module {
  explicit ResNet18Impl(int64_t classes = 1000) {
    conv1 = register_module("conv1", convolution(3, 64, 7, 2));
    bn1 = register_module("bn1", nn::BatchNorm2d(64));
    for (int64_t i = 0, inputs = 64; i < 4; ++i) {
      const int64_t outputs = 64 << i;
      const nn::Sequential layer(Block(inputs, outputs), Block(outputs, outputs));
      layers.emplace_back(register_module(torch::str("layer", i + 1), layer));
      inputs = outputs;
    }
    fc = register_module("fc", nn::Linear(512, classes));
  }

  torch::Tensor forward(torch::Tensor x) {
    x = torch::max_pool2d(bn1(conv1(x)).relu(), 3, 2, 1);
    for (nn::Sequential& layer : layers) x = layer->forward(x);
    return fc(x.mean({2, 3}));
  }

  nn::Conv2d conv1{nullptr};
  nn::BatchNorm2d bn1{nullptr};
  std::vector<nn::Sequential> layers;
  nn::Linear fc{nullptr};
};
TORCH_MODULE(ResNet18);

}  // namespace resnet
