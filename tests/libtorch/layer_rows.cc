#include "taper/tests/libtorch/rows.h"

namespace samples {
namespace {

using Sizes = std::vector<int64_t>;
using Scales = std::vector<double>;

#define TRIPLE(...) CALL(exercise(__VA_ARGS__, x[0], x[1], x[2]))

// Runs 20 steps of SGD on the module's parameters, and gives the losses and the final state.
Tensors train(nn::Module& module, const std::function<Tensor()>& loss_of) {
  torch::optim::SGD optimizer(module.parameters(), torch::optim::SGDOptions(0.02).momentum(0.5));
  Tensors results;
  for (int step = 0; step < 20; ++step) {
    optimizer.zero_grad();
    const Tensor loss = loss_of();
    loss.backward();
    optimizer.step();
    results.push_back(loss.detach());
  }
  append_state(module, results);
  return results;
}

Tensors train_images(const Tensor& images, const Tensor& labels) {
  nn::Sequential net(
      nn::ReflectionPad2d(1), nn::Conv2d(nn::Conv2dOptions(1, 8, 3).bias(false)),
      nn::InstanceNorm2d(nn::InstanceNormOptions(8).affine(true).track_running_stats(true)),
      nn::PReLU(nn::PReLUOptions().num_parameters(8)), nn::LocalResponseNorm(3),
      nn::PixelShuffle(2), nn::Mish(), nn::AdaptiveMaxPool2d(3), nn::Unfold(2), nn::Flatten(),
      nn::Linear(32, 6), nn::GLU(), nn::Softsign());
  return train(*net, [&] { return F::multi_margin_loss(net->forward(images), labels); });
}

Tensors train_sequences(const Tensor& words, const Tensor& labels) {
  nn::EmbeddingBag bags(6, 4);
  nn::Bilinear mix(4, 4, 3);
  nn::ModuleList both(bags, mix);
  return train(*both, [&] {
    const Tensor features = bags(words);
    return nn::CTCLoss()(mix(features, features).view({4, 2, 3}).log_softmax(2), labels,
                         torch::tensor({4, 3}), torch::tensor({2, 1}));
  });
}

Tensors train_adaptive_softmax(bool head_bias, const Tensor& input, const Tensor& target) {
  nn::AdaptiveLogSoftmaxWithLoss module(
      nn::AdaptiveLogSoftmaxWithLossOptions(8, 7, {2, 5}).div_value(2).head_bias(head_bias));
  // LibTorch's constructor draws each cluster's two layers in the opposite order from Python.
  module->reset_parameters();
  Tensors results = train(*module, [&] { return -module(input, target).output.mean(); });
  const torch::NoGradGuard no_grad;
  results.push_back(torch::tensor(module(input, target).loss));
  results.push_back(module->log_prob(input));
  results.push_back(module->predict(input));
  return results;
}

void add_activations(Table& t) {
  const Input x = between(-7, 7, {4, 6});
  add(t, {x}, MODULE(nn::ELU(nn::ELUOptions().alpha(0.5))));
  add(t, {x}, MODULE(nn::CELU(nn::CELUOptions().alpha(2))));
  add(t, {x}, MODULE(nn::SELU()));
  add(t, {x}, MODULE(nn::ReLU6()));
  add(t, {x}, MODULE(nn::Hardtanh(nn::HardtanhOptions().min_val(-2).max_val(3))));
  add(t, {x}, MODULE(nn::Hardshrink(1.5)));
  add(t, {x}, MODULE(nn::Softshrink()));
  add(t, {x}, MODULE(nn::Tanhshrink()));
  add(t, {x}, MODULE(nn::Softplus(nn::SoftplusOptions().beta(2).threshold(3))));
  add(t, {x}, MODULE(nn::LogSigmoid()));
  add(t, {x}, MODULE(nn::Threshold(0.5, -3)));
  add(t, {x}, MODULE(nn::PReLU(nn::PReLUOptions().init(0.1))));
  add(t, {x}, MODULE(nn::RReLU(nn::RReLUOptions().lower(0.2).upper(0.2))));
  add(t, {x}, MODULE(nn::GLU(0)));
  add(t, {x}, MODULE(nn::Softmin(0)));
  add(t, {{2, 3, 2, 2}}, MODULE(nn::Softmax2d())).also({{3, 2, 2}});
  add(t, {x},
      MODULE(nn::Sequential(nn::Tanhshrink(), nn::ELU(nn::ELUOptions().inplace(true)),
                            nn::Softsign(), nn::SELU(true), nn::Softsign(),
                            nn::CELU(nn::CELUOptions().inplace(true)), nn::Softsign(),
                            nn::ReLU6(true))));
  add(t, {x}, CALL(F::softmin(x[0], F::SoftminFuncOptions(1).dtype(torch::kDouble))));
  add(t, {x}, CALL(F::rrelu(x[0])));
  for (bool hard : {false, true}) {
    add(t, {x}, CALL(F::gumbel_softmax(x[0], F::GumbelSoftmaxFuncOptions().tau(2).hard(hard))));
  }
  add(t, {x}, MODULE(nn::AlphaDropout(0.3)));
  add(t, {{3, 4, 2}}, MODULE(nn::FeatureAlphaDropout()));
  const Input kinks = values({-3, -0.5, 0, 0.5, 3});
  add(t, {kinks},
      CALL(Tensors{torch::hardsigmoid(x[0]), torch::hardswish(x[0]), F::hardshrink(x[0]),
                   F::softshrink(x[0]), F::celu(x[0]), F::softsign(x[0]), F::rrelu(x[0]),
                   F::prelu(x[0], torch::tensor({0.25}))}));
}

void add_losses(Table& t) {
  const Input rows{4, 3}, signs = values({1, -1, -1, 1}).constant();
  const Input shares = between(0.1, 0.9, {4, 3}), weights = positives({3}).constant();
  add(t, {rows, shares}, LOSS(nn::KLDivLoss(torch::kBatchMean)));
  add(t, {rows, values({0, 0.25, 0.75}).constant()}, LOSS(nn::KLDivLoss(torch::kNone)));
  add(t, {rows, rows}, LOSS(nn::KLDivLoss(nn::KLDivLossOptions().log_target(true))));
  add(t, {rows, positives({4, 3})},
      LOSS(nn::PoissonNLLLoss(nn::PoissonNLLLossOptions().full(true))));
  add(t, {{4}, signs}, LOSS(nn::HingeEmbeddingLoss(nn::HingeEmbeddingLossOptions().margin(2))));
  add(t, {{4}, signs}, LOSS(nn::SoftMarginLoss(torch::kSum)));
  add(t, {rows, rows, signs},
      TRIPLE(nn::CosineEmbeddingLoss(nn::CosineEmbeddingLossOptions().margin(-0.5))));
  add(t, {{4}, {4}, signs},
      TRIPLE(nn::MarginRankingLoss(nn::MarginRankingLossOptions().margin(1))));
  add(t, {rows, indices({4}, 3)}, LOSS(nn::MultiMarginLoss()));
  add(t, {rows, indices({4}, 3), weights},
      LOSS(nn::MultiMarginLoss(
          nn::MultiMarginLossOptions().p(2).margin(2).weight(x[2]).reduction(torch::kNone))));
  add(t, {values({1, 0, 0.5, 2}), longs({0, 2, -1, 1})},
      LOSS(nn::MultiLabelMarginLoss(torch::kSum)));
  add(t, {rows, shares, weights},
      LOSS(nn::MultiLabelSoftMarginLoss(nn::MultiLabelSoftMarginLossOptions().weight(x[2]))))
      .skip(kAutocast, "it leaves this one loss in BFloat16");
  add(t, {rows, rows, rows},
      TRIPLE(nn::TripletMarginLoss(nn::TripletMarginLossOptions().p(1).swap(true))));
  add(t, {rows, rows, rows}, TRIPLE(nn::TripletMarginWithDistanceLoss()));
  const auto squared = [](const Tensor& a, const Tensor& b) { return (a - b).square().sum(1); };
  add(t, {rows, rows, rows},
      TRIPLE(nn::TripletMarginWithDistanceLoss(
          nn::TripletMarginWithDistanceLossOptions().distance_function(squared).margin(3).swap(
              true))));
  add(t, {{4, 3}, longs({0, 1}), longs({4}).sized({}), longs({2}).sized({})},
      CALL(exercise(nn::CTCLoss(nn::CTCLossOptions().blank(2).reduction(torch::kNone)),
                    x[0].log_softmax(1), x[1], x[2], x[3])));
  add(t, {rows, rows}, CALL(F::smooth_l1_loss(x[0], x[1], {}, 0.5)));
  add(t, {rows, rows}, LOSS(nn::CosineSimilarity(nn::CosineSimilarityOptions().dim(0))));
  add(t, {rows, rows},
      LOSS(nn::PairwiseDistance(nn::PairwiseDistanceOptions().p(3).keepdim(true))));
  add(t, {rows}, CALL(F::pdist(x[0], INFINITY)));
}

void add_layers(Table& t) {
  const Input line{2, 3, 5}, image{2, 4, 4, 6}, volume{1, 2, 3, 4, 3};
  add(t, {{3, 4}, {3, 2}}, LOSS(nn::Bilinear(nn::BilinearOptions(4, 2, 3).bias(false))));
  add(t, {line}, MODULE(nn::ReflectionPad1d(2))).skip(kAutocast, kWidensInside);
  add(t, {volume}, MODULE(nn::ReplicationPad3d(nn::ReplicationPad3dOptions({1, 0, 2, 1, 0, 1}))))
      .skip(kAutocast, kWidensInside);
  add(t, {image}, MODULE(nn::ZeroPad2d(nn::ZeroPad2dOptions({1, -1, 2, 0}))));
  add(t, {image}, MODULE(nn::ConstantPad2d(1, 3.5)));
  add(t, {line}, MODULE(nn::InstanceNorm1d(3))).also({{3, 5}});
  add(t, {volume},
      MODULE(nn::InstanceNorm3d(
          nn::InstanceNormOptions(2).eps(0.1).momentum(0.5).track_running_stats(true))));
  add(t, {line}, CALL(F::instance_norm(x[0])));
  add(t, {line}, MODULE(nn::LocalResponseNorm(nn::LocalResponseNormOptions(2).alpha(2).k(0.5))))
      .skip(kAutocast, kWidensInside)
      .also({volume});
  // From the third channel on, LibTorch leaves the first in every window.
  add(t, {{2, 2, 3, 3}},
      MODULE(nn::CrossMapLRN2d(nn::CrossMapLRN2dOptions(3).alpha(2).beta(0.5).k(2))))
      .skip(kLibTorchGradients, "LibTorch's disagree with finite differences");
  add(t, {image}, MODULE(nn::Unfold(nn::UnfoldOptions({2, 3}).padding(1).stride({2, 1}))));
  add(t, {{2, 8, 6}}, MODULE(nn::Fold(nn::FoldOptions({4, 5}, 2).dilation(2))));
  add(t, {image}, MODULE(nn::PixelUnshuffle(2)));

  const Input words = longs({1, 4, 4, 2, 0, 2}), starts = longs({0, 2, 2, 6});
  using Bag = nn::EmbeddingBagOptions;
  add(t, {words.sized({2, 3})}, MODULE(nn::EmbeddingBag(Bag(5, 3).max_norm(1.5).norm_type(1))));
  add(t, {words, starts},
      LOSS(nn::EmbeddingBag(Bag(5, 3).mode(torch::kMax).include_last_offset(true))));
  add(t, {words, starts, Input{5, 2}.constant()},
      LOSS(nn::EmbeddingBag::from_pretrained(
          x[2].clone(), nn::EmbeddingBagFromPretrainedOptions().freeze(false).padding_idx(-1))));
  add(t, {words, starts, {6}}, TRIPLE(nn::EmbeddingBag(Bag(5, 3).mode(torch::kSum))));
  add(t, {words, {5, 2}}, CALL(F::detail::embedding(x[0], x[1], 1, std::nullopt, 2, false, false)));
  add(t, {words, starts, {5, 2}},
      CALL(F::embedding_bag(x[0], x[2], F::EmbeddingBagFuncOptions().offsets(x[1]))));
}

void add_resampling(Table& t) {
  const Input line{2, 3, 7}, image{2, 2, 7, 6}, volume{1, 2, 5, 4, 6};
  add(t, {volume}, MODULE(nn::MaxPool3d(nn::MaxPool3dOptions(2).padding(1).ceil_mode(true))));
  add(t, {volume}, MODULE(nn::AvgPool3d(2)));
  add(t, {volume},
      MODULE(nn::AdaptiveAvgPool3d(nn::AdaptiveAvgPool3dOptions({2, std::nullopt, 4}))));
  add(t, {line}, MODULE(nn::AdaptiveMaxPool1d(3)));
  add(t, {volume},
      MODULE(nn::AdaptiveMaxPool3d(nn::AdaptiveMaxPool3dOptions({std::nullopt, 3, 1}))));
  add(t, {image.holding({1, 1, 0, 1, 0})},
      CALL(nn::AdaptiveMaxPool2d(4)->forward_with_indices(x[0])));
  add(t, {volume.holding({1, 1, 0, 1, 0})}, CALL(nn::MaxPool3d(2)->forward_with_indices(x[0])));
  add(t, {image},
      MODULE(nn::FractionalMaxPool2d(nn::FractionalMaxPool2dOptions(2).output_ratio(0.6))));
  add(t, {volume},
      MODULE(nn::FractionalMaxPool3d(nn::FractionalMaxPool3dOptions(2).output_size(2))));
  add(t, {line}, MODULE(nn::LPPool1d(2, 3)));
  add(t, {image.in(0.5, 2)},
      MODULE(nn::LPPool2d(nn::LPPool2dOptions(1.5, {2, 3}).stride(2).ceil_mode(true))));
  add(t, {volume}, MODULE(nn::LPPool3d(4, 2))).skip(kAutocast, kWidensInside);
  add(t, {{1, 2, 3}, indices({1, 2, 3}, 6)}, LOSS(nn::MaxUnpool1d(2)));
  add(t, {{1, 1, 2, 2}, indices({1, 1, 2, 2}, 20)},
      CALL(nn::MaxUnpool2d(2)(x[0], x[1], Sizes{1, 1, 5, 4})));
  add(t, {{1, 1, 2, 2, 2}, indices({1, 1, 2, 2, 2}, 27)},
      CALL(F::max_unpool3d(x[0], x[1], F::MaxUnpool3dFuncOptions(3).stride(2).padding(1))));

  using Resize = F::InterpolateFuncOptions;
  add(t, {volume}, CALL(F::interpolate(x[0], Resize().size(Sizes{2, 3, 4}).mode(torch::kArea))));
  add(t, {image},
      CALL(F::interpolate(x[0], Resize().size(Sizes{4, 9}).mode(torch::kNearestExact))));
  add(t, {image},
      CALL(F::interpolate(x[0], Resize()
                                    .scale_factor(Scales{0.5, 0.4})
                                    .mode(torch::kBicubic)
                                    .align_corners(false)
                                    .antialias(true))));
  add(t, {image, {2, 2, 3}},
      CALL(F::grid_sample(
          x[0], F::affine_grid(x[1], {2, 2, 3, 4}, true),
          F::GridSampleFuncOptions().padding_mode(torch::kReflection).align_corners(true))));
}

void add_training(Table& t) {
  add(t, {Input{3, 1, 4, 5}.constant(), indices({3}, 3)}, CALL(train_images(x[0], x[1])));
  add(t, {indices({8, 2}, 6), longs({1, 2, 2})}, CALL(train_sequences(x[0], x[1])));
  for (bool head_bias : {false, true}) {
    add(t, {Input{6, 8}.constant(), indices({6}, 7)},
        CALL(train_adaptive_softmax(head_bias, x[0], x[1])));
  }
}

const Registration kActivations(add_activations), kLosses(add_losses), kLayers(add_layers),
    kResampling(add_resampling), kTraining(add_training);

}  // namespace
}  // namespace samples
