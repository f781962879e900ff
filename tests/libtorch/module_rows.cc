#include "taper/tests/libtorch/rows.h"

namespace samples {
namespace {

// Trains a small network for a few steps, and gives its losses and final state.
template <class Optimizer, class Options>
Tensors train(const Options& options, const Tensor& images, const Tensor& labels) {
  nn::Sequential net(nn::Conv2d(nn::Conv2dOptions(1, 4, 3).bias(false)), nn::BatchNorm2d(4),
                     nn::ReLU(), nn::MaxPool2d(2), nn::Flatten(), nn::Linear(36, 5));
  Optimizer optimizer(net->parameters(), options);
  Tensors results;
  for (int step = 0; step < 4; ++step) {
    optimizer.zero_grad();
    const Tensor loss = F::cross_entropy(net->forward(images), labels);
    loss.backward();
    const double norm = nn::utils::clip_grad_norm_(net->parameters(), 1.5);
    optimizer.step();
    results.push_back(loss.detach() + norm);
  }
  append_state(*net, results);
  return results;
}

void add_layers(Table& t) {
  add(t, {{3, 20}}, MODULE(nn::Linear(20, 7))).also({{2, 3, 20}}).also({{20}});
  add(t, {{3, 4}}, MODULE(nn::Linear(nn::LinearOptions(4, 2).bias(false))));
  add(t, {{3, 4}}, MODULE(nn::Identity()));
  add(t, {{2, 3, 4}}, MODULE(nn::Flatten()));
  add(t, {{2, 3, 4}}, MODULE(nn::Flatten(nn::FlattenOptions().start_dim(0).end_dim(1))));
  add(t, {{2, 6}}, MODULE(nn::Unflatten(nn::UnflattenOptions(1, {2, 3}))));
  add(t, {indices({2, 4}, 6)}, MODULE(nn::Embedding(6, 5)));
  add(t, {indices({2, 4}, 6)},
      MODULE(nn::Embedding(nn::EmbeddingOptions(6, 5).padding_idx(-2).scale_grad_by_freq(true))));
  add(t, {indices({2, 2}, 6)},
      MODULE(nn::Embedding(nn::EmbeddingOptions(6, 5).max_norm(3.5).norm_type(1))));
  add(t, {indices({4}, 6), Input{6, 2}.constant()},
      MODULE(nn::Embedding::from_pretrained(
          x[1], nn::EmbeddingFromPretrainedOptions().freeze(false).padding_idx(1))));
  add(t, {{3, 4}}, MODULE(nn::Dropout(0.0)));
  add(t, {{2, 3, 2, 2}}, MODULE(nn::Dropout2d(1.0)));
  add(t, {{3, 4}},
      MODULE(nn::Sequential(nn::Linear(4, 3), nn::Functional(torch::sin), nn::Linear(3, 2))));
  add(t, {{3, 4}}, MODULE(nn::Sequential({{"first", nn::Linear(4, 3)}, {"last", nn::Tanh()}})));
}

void add_convolutions(Table& t) {
  const Input line{2, 4, 7}, image{2, 4, 6, 7}, volume{2, 2, 4, 5, 4};
  add(t, {line}, MODULE(nn::Conv1d(4, 3, 2))).also({{4, 7}});
  add(t, {image}, MODULE(nn::Conv2d(4, 3, 3)));
  add(t, {volume}, MODULE(nn::Conv3d(nn::Conv3dOptions(2, 3, {1, 2, 3}).padding(1))));
  add(t, {image},
      MODULE(nn::Conv2d(nn::Conv2dOptions(4, 6, {2, 3})
                            .stride({2, 1})
                            .padding({0, 2})
                            .dilation(2)
                            .groups(2)
                            .bias(false))));
  add(t, {image}, MODULE(nn::Conv2d(nn::Conv2dOptions(4, 3, 3).padding(torch::kValid))));
  using Mode = nn::Conv2dOptions::padding_mode_t;
  for (Mode mode : {Mode(torch::kZeros), Mode(torch::kReflect), Mode(torch::kReplicate),
                    Mode(torch::kCircular)}) {
    add(t, {image},
        MODULE(nn::Conv2d(nn::Conv2dOptions(4, 3, 3).padding({1, 2}).padding_mode(mode))));
    add(t, {image},
        MODULE(nn::Conv2d(nn::Conv2dOptions(4, 3, 3).padding(torch::kSame).padding_mode(mode))));
  }
  add(t, {line}, MODULE(nn::ConvTranspose1d(4, 3, 2)));
  add(t, {volume}, MODULE(nn::ConvTranspose3d(2, 3, 2)));
  add(t, {image},
      MODULE(nn::ConvTranspose2d(nn::ConvTranspose2dOptions(4, 6, 3)
                                     .stride(2)
                                     .padding(1)
                                     .output_padding(1)
                                     .dilation(2)
                                     .groups(2))));
  add(t, {image},
      CALL(nn::ConvTranspose2d(nn::ConvTranspose2dOptions(4, 2, 3).stride(2))
               ->forward(x[0], std::vector<int64_t>{14, 15})));
}

void add_normalizations(Table& t) {
  add(t, {{5, 3}}, MODULE(nn::BatchNorm1d(3))).also({{2, 3, 4}});
  add(t, {{2, 3, 4, 2}}, MODULE(nn::BatchNorm2d(nn::BatchNormOptions(3).momentum(std::nullopt))));
  add(t, {{2, 3, 4, 2}},
      MODULE(nn::BatchNorm2d(nn::BatchNormOptions(3).affine(false).track_running_stats(false))));
  add(t, {{2, 3, 2, 2, 2}}, MODULE(nn::BatchNorm3d(nn::BatchNormOptions(3).eps(0.1))));
  add(t, {{2, 3, 4}}, MODULE(nn::LayerNorm(nn::LayerNormOptions({3, 4}))));
  add(t, {{2, 4}}, MODULE(nn::LayerNorm(nn::LayerNormOptions({4}).elementwise_affine(false))));
  add(t, {{2, 4, 3}}, MODULE(nn::GroupNorm(2, 4)));
  add(t, {{3, 4}}, CALL(F::normalize(x[0])));
  add(t, {{3, 4}}, CALL(F::normalize(x[0], F::NormalizeFuncOptions().p(1).dim(0).eps(3))));
}

void add_resampling(Table& t) {
  const Input line{2, 3, 9}, image{2, 3, 7, 9};
  add(t, {line}, MODULE(nn::MaxPool1d(2)));
  add(t, {image},
      MODULE(nn::MaxPool2d(nn::MaxPool2dOptions({3, 2}).stride(2).padding(1).ceil_mode(true))));
  add(t, {image}, CALL(nn::MaxPool2d(3)->forward_with_indices(x[0])));
  add(t, {line},
      MODULE(nn::AvgPool1d(nn::AvgPool1dOptions(3).padding(1).count_include_pad(false))));
  add(t, {image}, MODULE(nn::AvgPool2d(nn::AvgPool2dOptions(2).stride(1).divisor_override(3))));
  add(t, {line}, MODULE(nn::AdaptiveAvgPool1d(4)));
  add(t, {image}, MODULE(nn::AdaptiveAvgPool2d(1)));
  add(t, {image}, MODULE(nn::AdaptiveAvgPool2d(nn::AdaptiveAvgPool2dOptions({std::nullopt, 4}))));

  using Sizes = std::vector<int64_t>;
  using Scales = std::vector<double>;
  add(t, {image}, MODULE(nn::Upsample(nn::UpsampleOptions().scale_factor(Scales{2, 1.5}))));
  add(t, {image},
      MODULE(nn::Upsample(
          nn::UpsampleOptions().size(Sizes{9, 4}).mode(torch::kBilinear).align_corners(true))));
  using Resize = F::InterpolateFuncOptions;
  using Mode = Resize::mode_t;
  for (Mode mode : {Mode(torch::kBilinear), Mode(torch::kBicubic)}) {
    for (bool recompute : {false, true}) {
      add(t, {image},
          CALL(F::interpolate(x[0], Resize()
                                        .scale_factor(Scales{1.7, 0.6})
                                        .mode(mode)
                                        .align_corners(false)
                                        .recompute_scale_factor(recompute))));
    }
  }
  add(t, {image}, CALL(F::interpolate(x[0], Resize().size(Sizes{3, 4}).mode(torch::kArea))));
  add(t, {line}, CALL(F::interpolate(x[0], Resize().size(Sizes{13}))));
  add(t, {line},
      CALL(
          F::interpolate(x[0], Resize().size(Sizes{13}).mode(torch::kLinear).align_corners(true))));
  add(t, {{1, 2, 3, 2, 3}},
      CALL(F::interpolate(
          x[0], Resize().size(Sizes{4, 5, 2}).mode(torch::kTrilinear).align_corners(false))));
  add(t, {image}, CALL(F::pad(x[0], F::PadFuncOptions({1, 2, 0, -1}).value(3))));
  add(t, {image}, CALL(F::pad(x[0], F::PadFuncOptions({1, 2, 0, 3}).mode(torch::kReflect))))
      .skip(kAutocast, kWidensInside);
}

void add_activations(Table& t) {
  const Input rows{3, 5};
  add(t, {rows}, MODULE(nn::ReLU()));
  add(t, {rows}, CALL(exercise(nn::ReLU(nn::ReLUOptions(true)), x[0].detach().clone())));
  add(t, {rows}, MODULE(nn::LeakyReLU(nn::LeakyReLUOptions().negative_slope(0.2))));
  add(t, {rows},
      CALL(exercise(nn::LeakyReLU(nn::LeakyReLUOptions().inplace(true)), x[0].detach().clone())));
  add(t, {rows}, MODULE(nn::Sigmoid()));
  add(t, {rows}, MODULE(nn::Tanh()));
  add(t, {rows}, MODULE(nn::GELU()));
  add(t, {rows}, MODULE(nn::GELU(nn::GELUOptions().approximate("tanh"))));
  add(t, {rows}, MODULE(nn::SiLU()));
  add(t, {rows}, MODULE(nn::Softmax(1)));
  add(t, {rows}, MODULE(nn::LogSoftmax(0)));
  add(t, {rows}, CALL(F::softmax(x[0], F::SoftmaxFuncOptions(1).dtype(torch::kDouble))));
}

void add_losses(Table& t) {
  const Input scores{4, 3}, chances = between(0.1, 0.9, {4, 3}), classes = longs({2, 0, 1, 2});
  const Input weight = positives({3}).constant();
  add(t, {scores, scores}, LOSS(nn::MSELoss()));
  add(t, {scores, scores}, LOSS(nn::MSELoss(torch::kSum)));
  add(t, {scores, scores}, LOSS(nn::L1Loss(nn::L1LossOptions(torch::kNone))));
  add(t, {scores, scores}, LOSS(nn::SmoothL1Loss(nn::SmoothL1LossOptions().beta(0.5))));
  add(t, {scores, scores}, LOSS(nn::HuberLoss(nn::HuberLossOptions().delta(0.5))));
  add(t, {scores, classes}, LOSS(nn::CrossEntropyLoss())).also({scores, chances});
  add(t, {scores, classes, weight},
      LOSS(nn::CrossEntropyLoss(
          nn::CrossEntropyLossOptions().weight(x[2]).ignore_index(0).label_smoothing(0.1))));
  add(t, {scores, classes, weight}, LOSS(nn::NLLLoss(nn::NLLLossOptions().weight(x[2]))));
  add(t, {chances, chances, weight}, LOSS(nn::BCELoss(nn::BCELossOptions().weight(x[2]))));
  add(t, {scores, chances, weight},
      LOSS(nn::BCEWithLogitsLoss(nn::BCEWithLogitsLossOptions().pos_weight(x[2]))));
}

// The functions that no module above goes through.
void add_functions(Table& t) {
  const Input image{2, 4, 5, 5}, channels{4};
  add(t, {{2, 3}, {4, 3}, channels}, CALL(F::linear(x[0], x[1], x[2])));
  add(t, {image, {4, 2, 2, 3}, channels},
      CALL(F::conv2d(x[0], x[1],
                     F::Conv2dFuncOptions().bias(x[2]).stride(2).padding({1, 2}).groups(2))));
  add(t, {{2, 4, 6}, {4, 2, 3}, channels},
      CALL(F::conv_transpose1d(
          x[0], x[1],
          F::ConvTranspose1dFuncOptions().bias(x[2]).stride(3).output_padding(1).dilation(2).groups(
              2))));
  add(t, {image, channels.written(), positives({4}).written(), channels, channels},
      CALL(F::batch_norm(
          x[0], x[1], x[2],
          F::BatchNormFuncOptions().weight(x[3]).bias(x[4]).training(true).momentum(0.3))));
  add(t, {image, {5}},
      CALL(F::layer_norm(x[0], F::LayerNormFuncOptions({5}).weight(x[1]).eps(0.1))));
  add(t, {image, channels}, CALL(F::group_norm(x[0], F::GroupNormFuncOptions(2).bias(x[1]))));
  add(t, {image}, CALL(F::dropout3d(x[0], F::Dropout3dFuncOptions().p(1))));
  add(t, {image}, CALL(F::log_softmax(F::silu(x[0]), 2)));
  add(t, {indices({3}, 4)}, CALL(F::one_hot(x[0], 5)));
}

void add_initializers(Table& t) {
  namespace init = nn::init;
  const Input filters = Input{5, 4, 3}.constant(), matrix = Input{3, 4}.constant();
  add(t, {filters}, CALL(init::uniform_(x[0], -1, 3)));
  add(t, {filters}, CALL(init::normal_(x[0], 1, 2)));
  add(t, {filters}, CALL(init::xavier_uniform_(x[0], init::calculate_gain(torch::kTanh))));
  add(t, {filters}, CALL(init::xavier_normal_(x[0], init::calculate_gain(torch::kLeakyReLU))));
  add(t, {filters}, CALL(init::kaiming_uniform_(x[0], 0.3)));
  add(t, {filters}, CALL(init::kaiming_normal_(x[0], 0, torch::kFanOut, torch::kReLU)));
  add(t, {filters}, CALL(init::dirac_(x[0])));
  add(t, {matrix}, CALL(init::eye_(x[0])));
}

void add_training(Table& t) {
  namespace optim = torch::optim;
  const Input images = Input{6, 1, 8, 8}.constant(), labels = indices({6}, 5);
  add(t, {images, labels},
      CALL(train<optim::SGD>(optim::SGDOptions(0.1).momentum(0.9).weight_decay(0.01), x[0], x[1])));
  add(t, {images, labels},
      CALL(train<optim::Adam>(optim::AdamOptions(0.01).eps(1e-4), x[0], x[1])));
  add(t, {images, labels},
      CALL(train<optim::AdamW>(optim::AdamWOptions(0.01).eps(1e-4).amsgrad(true), x[0], x[1])));
  add(t, {images, labels},
      CALL(train<optim::Adagrad>(
          optim::AdagradOptions(0.05).lr_decay(0.1).weight_decay(0.01).initial_accumulator_value(
              0.01),
          x[0], x[1])));
}

const Registration kModules([](Table& t) {
  for (auto add_rows :
       {add_layers, add_convolutions, add_normalizations, add_resampling, add_activations,
        add_losses, add_functions, add_initializers, add_training}) {
    add_rows(t);
  }
});

}  // namespace
}  // namespace samples
