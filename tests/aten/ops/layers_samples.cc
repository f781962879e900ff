#include <optional>

#include "taper/tests/samples/sample.h"

namespace samples {
namespace {

namespace F = torch::nn::functional;

constexpr const char* kOtherNodes = "it is made of other ops than in LibTorch";

Sample& add(Table& t, const std::string& ids, std::initializer_list<Input> inputs,
            const Forms& forms, Table::Location location = Table::Location::current()) {
  return t.add(ids, inputs, forms, location).skip(kNodeNames, kOtherNodes);
}

void add_activations(Table& t) {
  const Input wide = between(-5, 5, {3, 7});
  for (const auto& [id, forms] : {std::pair{"celu", FORMS(celu, 0.5)},
                                  {"hardshrink", FORMS(hardshrink, 1.25)},
                                  {"softshrink", FORMS(softshrink, 1.25)},

                                  {"hardswish", FORMS(hardswish)},
                                  {"mish", FORMS(mish)},
                                  {"rrelu", FORMS(rrelu, 0.1, 0.4)}}) {
    t.add(id, {wide}, forms).also({{}}).also({{0, 3}});
  }
  t.add("hardsigmoid", {wide}, FORMS(hardsigmoid))
      .also({{}})
      .skip(kLibTorchGradients, "LibTorch rounds 1/6 to float", kDoubles);
  add(t, "softsign", {wide}, CALL(F::softsign(x[0])));
  add(t, "tanhshrink", {wide}, CALL(F::tanhshrink(x[0])));
  t.add("rrelu", {wide}, CALL(torch::rrelu(x[0], 0.25, 0.25, true))).random();
  t.add("prelu", {{2, 3, 4}, {3}}, FORMS(prelu, x[1])).also({{5}, {1}}).also({{}, {}});
  t.add("glu", {{4, 6}}, FORMS(glu)).also({{0, 2}});
  t.add("glu", {{4, 3}}, FORMS(glu, 0));
  for (double p : {0.0, 0.4, 1.0}) {
    add(t, "alpha_dropout", {{4, 5}}, CALL(torch::alpha_dropout(x[0], p, true)))
        .inplace(CALL(torch::alpha_dropout_(x[0], p, true)))
        .dtypes(kFullPrecision)
        .random();
    add(t, "feature_alpha_dropout", {{3, 4, 2}}, CALL(torch::feature_alpha_dropout(x[0], p, true)))
        .inplace(CALL(torch::feature_alpha_dropout_(x[0], p, true)))
        .dtypes(kFullPrecision)
        .random();
  }
}

void add_distances(Table& t) {
  add(t, "cosine_similarity", {{3, 4}, {3, 4}}, FORMS(cosine_similarity, x[1]))
      .also({{3, 1}, {4}})
      .also({{2, 3, 4}, {1, 3, 1}});
  for (double p : {1.0, 2.0, 3.0}) {
    add(t, "pairwise_distance", {{3, 4}, {4}}, FORMS(pairwise_distance, x[1], p, 0.125, p == 1));
    t.add("pdist", {{4, 3}}, FORMS(pdist, p)).dtypes(kFullPrecision);
  }
  add(t, "bilinear", {{2, 3}, {2, 4}, {2, 3, 4}, {2}}, FORMS(bilinear, x[1], x[2], x[3]))
      .also({{3}, {2}, {2, 3, 2}, {2}})
      .also({{2, 2, 3}, {2, 2, 1}, {2, 3, 1}, {2}});
}

void add_bags(Table& t) {
  const Input table{5, 3}, words = longs({1, 4, 4, 2, 0, 2, 3}), starts = longs({0, 3, 3, 4});
  for (int64_t mode : {0, 1, 2}) {
    add(t, "embedding_bag", {table, words, starts},
        CALL(std::get<0>(torch::embedding_bag(x[0], x[1], x[2], false, mode))))
        .also({table, words.as(torch::kInt), longs({0, 7}).as(torch::kInt)});
    add(t, "embedding_bag_padding_idx", {table, words, longs({0, 3, 4, 7})},
        CALL(
            std::get<0>(torch::embedding_bag(x[0], x[1], x[2], false, mode, false, {}, true, -3))));
  }
  add(t, "embedding_bag", {table, words, starts, {7}},
      CALL(std::get<0>(torch::embedding_bag(x[0], x[1], x[2], false, 0, false, x[3]))));
}

void add_grids(Table& t) {
  for (bool align : {false, true}) {
    t.add("affine_grid_generator", {{2, 2, 3}}, FORMS(affine_grid_generator, {2, 1, 3, 4}, align))
        .skip(kAutocast, kNarrowsInside);
    t.add("affine_grid_generator", {{1, 3, 4}},
          FORMS(affine_grid_generator, {1, 1, 2, 1, 3}, align))
        .skip(kAutocast, kNarrowsInside);
    for (int64_t padding : {0, 1, 2}) {
      for (int64_t mode : {0, 1, 2}) {
        add(t, "grid_sampler_2d", {{2, 2, 3, 4}, {2, 2, 3, 2}},
            FORMS(grid_sampler_2d, x[1], mode, padding, align))
            .dtypes(kFullPrecision);
      }
      add(t, "grid_sampler_3d", {{1, 2, 2, 1, 3}, between(-1.3, 1.3, {1, 2, 1, 2, 3})},
          FORMS(grid_sampler_3d, x[1], 0, padding, align))
          .dtypes(kFullPrecision);
    }
  }
  add(t, "grid_sampler", {{1, 2, 3, 4}, between(-1, 1, {1, 2, 2, 2})},
      FORMS(grid_sampler, x[1], 0, 0, false))
      .dtypes(kFullPrecision);
}

void add_images(Table& t) {
  add(t, "reflection_pad1d", {{2, 4}}, FORMS(reflection_pad1d, {2, 1}));
  add(t, "reflection_pad2d", {{1, 2, 3, 4}}, FORMS(reflection_pad2d, {2, -1, 0, 1}));
  add(t, "reflection_pad3d", {{1, 2, 3, 2}}, FORMS(reflection_pad3d, {1, 0, 2, 1, 0, 1}));
  add(t, "replication_pad1d", {{2, 1, 3}}, FORMS(replication_pad1d, {4, 1}));
  add(t, "replication_pad2d", {{2, 3, 2}}, FORMS(replication_pad2d, {2, 0, -1, 1}));
  add(t, "replication_pad3d", {{1, 1, 2, 3, 2}}, FORMS(replication_pad3d, {1, 0, 2, 1, 0, 1}));
  add(t, "pixel_shuffle", {{1, 8, 2, 3}}, FORMS(pixel_shuffle, 2)).also({{4, 1, 2}});
  add(t, "pixel_unshuffle", {{1, 2, 4, 6}}, FORMS(pixel_unshuffle, 2)).also({{1, 2, 2}});
  add(t, "im2col", {{2, 2, 3, 4}}, FORMS(im2col, {2, 3}, {2, 1}, {1, 0}, {1, 2})).also({{1, 3, 5}});
  add(t, "col2im", {{2, 12, 3}}, FORMS(col2im, {3, 4}, {2, 3}, {2, 1}, {1, 0}, {1, 2}))
      .also({{6, 3}});
}

void add_pooling(Table& t) {
  const Input volume{1, 2, 3, 4, 5}, image{2, 2, 5, 4};
  for (bool ceil : {false, true}) {
    add(t, "max_pool3d", {volume}, FORMS(max_pool3d, {2, 3, 2}, 2, {0, 1, 1}, {1, 1, 2}, ceil));
    add(t, "max_pool3d_with_indices", {volume},
        FORMS(max_pool3d_with_indices, 2, {1, 2, 2}, {1, 0, 0}, 1, ceil))
        .out(CALL(torch::max_pool3d_with_indices_out(x.out[0], x.out[1], x[0], 2, {1, 2, 2},
                                                     {1, 0, 0}, 1, ceil)))
        .also({{2, 2, 3, 2}});
    add(t, "avg_pool3d", {volume}, FORMS(avg_pool3d, {2, 3, 2}, 2, 1, ceil, !ceil))
        .dtypes(kFullPrecision);
  }
  add(t, "avg_pool3d", {{2, 2, 3, 4}}, FORMS(avg_pool3d, 2, 1, 0, false, true, 3))
      .dtypes(kFullPrecision);
  add(t, "adaptive_avg_pool3d", {volume}, FORMS(adaptive_avg_pool3d, {2, 3, 2}))
      .also({{1, 1, 2, 3}});
  add(t, "adaptive_max_pool1d", {{2, 7}}, FORMS(adaptive_max_pool1d, 3)).also({{1, 2, 6}});
  add(t, "adaptive_max_pool2d", {image}, FORMS(adaptive_max_pool2d, {3, 2}))
      .out(CALL(torch::adaptive_max_pool2d_out(x.out[0], x.out[1], x[0], {3, 2})))
      .also({{1, 2, 3}})
      .also({{1, 6, 4}});
  add(t, "adaptive_max_pool3d", {volume}, FORMS(adaptive_max_pool3d, {2, 2, 3}))
      .also({{1, 4, 2, 6}});
  const auto shifts = [](IntArrayRef sizes) { return between(0.05, 0.95, sizes).constant(); };
  add(t, "fractional_max_pool2d", {{2, 2, 7, 6}, shifts({2, 2, 2})},
      FORMS(fractional_max_pool2d, {2, 3}, {4, 3}, x[1]))
      .dtypes(kFullPrecision);
  add(t, "fractional_max_pool3d", {{1, 6, 3, 7}, shifts({1, 1, 3})},
      FORMS(fractional_max_pool3d, {2, 2, 2}, {4, 1, 4}, x[1]))
      .dtypes(kFullPrecision);
  add(t, "max_unpool2d", {{1, 2, 2, 2}, indices({1, 2, 2, 2}, 12)},
      FORMS(max_unpool2d, x[1], {3, 4}))
      .dtypes(kFullPrecision);
  add(t, "max_unpool3d", {{2, 1, 2, 2}, indices({2, 1, 2, 2}, 24)},
      FORMS(max_unpool3d, x[1], {2, 3, 4}, {2, 2, 2}, {0, 0, 0}))
      .dtypes(kFullPrecision);
}

void add_resizing(Table& t) {
  const Input line{1, 2, 7}, image{1, 2, 7, 3}, volume{1, 1, 3, 2, 5};
  using Scales = std::vector<double>;
  add(t, "_upsample_nearest_exact1d", {line}, FORMS(_upsample_nearest_exact1d, {3}));
  add(t, "_upsample_nearest_exact2d", {image}, FORMS(_upsample_nearest_exact2d, {3, 5}));
  add(t, "_upsample_nearest_exact3d", {volume}, FORMS(_upsample_nearest_exact3d, {5, 4, 3}));
  add(t, "_upsample_nearest_exact1d_vec", {line},
      CALL(torch::_upsample_nearest_exact1d(x[0], std::nullopt, Scales{1.7})));
  add(t, "_upsample_nearest_exact2d_vec", {image},
      CALL(torch::_upsample_nearest_exact2d(x[0], std::nullopt, Scales{0.6, 2})));
  add(t, "_upsample_nearest_exact3d_vec", {volume},
      CALL(torch::_upsample_nearest_exact3d(x[0], std::nullopt, Scales{2, 2, 0.7})));
  for (bool align : {false, true}) {
    add(t, "_upsample_bilinear2d_aa", {image}, FORMS(_upsample_bilinear2d_aa, {3, 5}, align))
        .dtypes(kFullPrecision);
    add(t, "_upsample_bicubic2d_aa", {image}, FORMS(_upsample_bicubic2d_aa, {3, 5}, align))
        .dtypes(kFullPrecision);
  }
  add(t, "_upsample_bilinear2d_aa_vec", {image},
      CALL(torch::_upsample_bilinear2d_aa(x[0], std::nullopt, false, Scales{0.3, 1})))
      .dtypes(kFullPrecision);
  add(t, "_upsample_bicubic2d_aa_vec", {image},
      CALL(torch::_upsample_bicubic2d_aa(x[0], std::nullopt, false, Scales{0.6, 1.5})))
      .dtypes(kFullPrecision);
}

void add_instance_norm(Table& t) {
  add(t, "instance_norm", {{2, 3, 4}},
      CALL(torch::instance_norm(x[0], {}, {}, {}, {}, true, 0.1, 1e-5, false)))
      .dtypes(kFullPrecision);
  for (bool own : {false, true}) {
    add(t, "instance_norm", {{2, 2, 2, 3}, {2}, {2}, Input{2}.written(), positives({2}).written()},
        CALL(torch::instance_norm(x[0], x[1], x[2], x[3], x[4], own, 0.25, 0.01, false)))
        .dtypes(kFullPrecision);
  }
}

void add_losses(Table& t) {
  const Input signs = values({1, -1, -1, 1}).constant(), rows{4, 3};
  const Input lists = Input{3, 4}.holding({2, 0, -1, 3, -1, 1, 1, 1, 1, 1, 3, -1}).as(torch::kLong);
  for (int64_t r : {0, 1, 2}) {
    add(t, "hinge_embedding_loss", {{2, 4}, signs}, FORMS(hinge_embedding_loss, x[1], 0.5, r));
    add(t, "cosine_embedding_loss", {rows, rows, signs},
        FORMS(cosine_embedding_loss, x[1], x[2], -0.25, r))
        .also({{3}, {3}, signs.sized({})});
    add(t, "margin_ranking_loss", {{4}, {4}, signs},
        FORMS(margin_ranking_loss, x[1], x[2], 0.5, r));
    add(t, "triplet_margin_loss", {rows, rows, rows},
        FORMS(triplet_margin_loss, x[1], x[2], 1.5, 3, 1e-6, r == 1, r));
    add(t, "soft_margin_loss", {{4}, signs}, FORMS(soft_margin_loss, x[1], r));
    add(t, "multi_margin_loss", {rows, indices({4}, 3)},
        FORMS(multi_margin_loss, x[1], 1, 1, {}, r))
        .also({{3}, indices({}, 3)})
        .dtypes(kFullPrecision);
    add(t, "multi_margin_loss", {rows, indices({4}, 3), positives({3}).constant()},
        FORMS(multi_margin_loss, x[1], 2, 0.5, x[2], r))
        .dtypes(kFullPrecision);
    add(t, "multilabel_margin_loss", {{3, 4}, lists}, FORMS(multilabel_margin_loss, x[1], r))
        .also({{3}, longs({2, 0, 1})})
        .also({{3}, longs({1, -1, 0})})
        .dtypes(kFullPrecision);
    add(t, "kl_div", {rows, between(0.1, 0.9, {4, 3})}, FORMS(kl_div, x[1], r));
    add(t, "kl_div", {rows, between(-2, 0, {3})}, FORMS(kl_div, x[1], r, true));
    add(t, "poisson_nll_loss", {positives({4, 3}), positives({4, 3})},
        FORMS(poisson_nll_loss, x[1], r == 0, r != 1, 0.125, r));
    // LibTorch's gradient is right only for log-probabilities that come from a softmax.
    add(t, "ctc_loss", {{5, 3, 3}, Input{3, 3}.holding({1, 1, 2, 2, 1, 9, 7}).as(torch::kLong)},
        CALL(torch::ctc_loss(x[0].log_softmax(2), x[1], {5, 3, 2}, {3, 2, 0}, 0, r)))
        .dtypes(kFullPrecision);
  }
  add(t, "ctc_loss_tensor", {{3, 2, 3}, longs({0, 1, 1, 1, 0}), longs({3, 3}), longs({2, 3})},
      CALL(torch::ctc_loss(x[0].log_softmax(2), x[1], x[2], x[3], 2, 0, true)))
      .dtypes(kFullPrecision);
}

const Registration kActivations(add_activations), kDistances(add_distances), kBags(add_bags),
    kGrids(add_grids), kImages(add_images), kPooling(add_pooling), kResizing(add_resizing),
    kInstanceNorm(add_instance_norm), kLosses(add_losses);

}  // namespace
}  // namespace samples
