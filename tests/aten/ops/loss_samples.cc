#include <optional>

#include "taper/tests/samples/sample.h"

namespace samples {
namespace {

constexpr int64_t kReductions[] = {torch::Reduction::None, torch::Reduction::Mean,
                                   torch::Reduction::Sum};

Input probabilities(IntArrayRef sizes) { return between(0.1, 0.9, sizes); }
Input weights(IntArrayRef sizes) { return positives(sizes).constant(); }

void add_elementwise_losses(Table& t) {
  for (int64_t reduction : kReductions) {
    for (const auto& [id, forms] : {std::pair{"mse_loss", FORMS(mse_loss, x[1], reduction)},
                                    {"l1_loss", FORMS(l1_loss, x[1], reduction)},
                                    {"smooth_l1_loss", FORMS(smooth_l1_loss, x[1], reduction, 0.7)},
                                    {"smooth_l1_loss", FORMS(smooth_l1_loss, x[1], reduction, 0.0)},
                                    {"huber_loss", FORMS(huber_loss, x[1], reduction, 1.5)}}) {
      t.add(id, {{3, 7}, {3, 7}}, forms)
          .also({{}, {}})
          .also({{0, 3}, {0, 3}})
          .also({{300, 263}, {300, 263}});
      t.add(id, {{3, 1}, {4}}, forms)
          .skip(reduction == torch::Reduction::Mean ? kLibTorchGradients : 0U,
                "LibTorch divides by the size before broadcasting");
    }
    t.add("binary_cross_entropy", {probabilities({3, 7}), probabilities({3, 7})},
          FORMS(binary_cross_entropy, x[1], {}, reduction))
        .also({probabilities({}), probabilities({})})
        .also({{0, 3}, {0, 3}})
        .also({probabilities({300, 263}), probabilities({300, 263})});
    t.add("binary_cross_entropy", {probabilities({3, 4}), probabilities({3, 4}), weights({4})},
          FORMS(binary_cross_entropy, x[1], x[2], reduction));
    t.add("binary_cross_entropy_with_logits", {{3, 7}, probabilities({3, 7})},
          FORMS(binary_cross_entropy_with_logits, x[1], {}, {}, reduction))
        .also({{}, probabilities({})})
        .also({{0, 3}, {0, 3}})
        .also({values({0, -60, 60}), values({0.25, 1, 0})})
        .also({{300, 263}, probabilities({300, 263})});
    t.add("binary_cross_entropy_with_logits",
          {{3, 4}, probabilities({3, 4}), weights({3, 1}), weights({4})},
          FORMS(binary_cross_entropy_with_logits, x[1], x[2], x[3], reduction));
  }
  t.add("binary_cross_entropy", {values({0, 1, 0, 1}), values({0, 1, 1, 0}).constant()},
        FORMS(binary_cross_entropy, x[1], {}, torch::Reduction::None))
      .dtypes(kFloats)
      .skip(kGradcheck | kSecondOrder, "a step from the ends leaves [0, 1]");
  t.add("binary_cross_entropy_with_logits",
        {{3}, probabilities({3}), positives({3}), positives({3})},
        FORMS(binary_cross_entropy_with_logits, x[1], x[2], x[3]))
      .skip(kLibTorchGradients, "LibTorch does not differentiate the weights");
}

void add_class_losses(Table& t) {
  const Input ignoring = longs({2, -100, 0, 2});
  for (int64_t reduction : kReductions) {
    t.add("nll_loss", {{4, 3}, ignoring}, FORMS(nll_loss, x[1], {}, reduction))
        .also({{3}, indices({}, 3)})
        .also({{0, 3}, indices({0}, 3)})
        .also({{20000, 3}, indices({20000}, 3)});
    t.add("nll_loss", {{4, 3}, longs({2, 1, 0, 2}).as(torch::kByte), weights({3})},
          FORMS(nll_loss, x[1], x[2], reduction, 1));
    t.add("nll_loss2d", {{2, 3, 2, 2}, indices({2, 2, 2}, 3), weights({3})},
          FORMS(nll_loss2d, x[1], x[2], reduction, 1));
    t.add("nll_loss_nd", {{2, 3, 4}, indices({2, 4}, 3)}, FORMS(nll_loss_nd, x[1], {}, reduction));

    for (double smoothing : {0.0, 0.25}) {
      t.add("cross_entropy_loss", {{4, 3}, ignoring},
            FORMS(cross_entropy_loss, x[1], {}, reduction, -100, smoothing))
          .also({{3}, indices({}, 3)})
          .also({{0, 3}, indices({0}, 3)})
          .also({{2, 101}, indices({2}, 101)})
          .also({{2, 3, 2, 2}, indices({2, 2, 2}, 3)})
          .also({{300, 263}, indices({300}, 263)})
          .also({{3, 10, 41, 41}, indices({3, 41, 41}, 10)})
          .also({{4, 3}, probabilities({4, 3})})
          .also({{3}, probabilities({3})});
      t.add("cross_entropy_loss", {{2, 3, 4}, indices({2, 4}, 3), weights({3})},
            FORMS(cross_entropy_loss, x[1], x[2], reduction, 1, smoothing));
      t.add("cross_entropy_loss", {{2, 3, 4}, probabilities({2, 3, 4}), positives({3})},
            FORMS(cross_entropy_loss, x[1], x[2], reduction, -100, smoothing));
    }
  }
}

const Registration kElementwiseLosses(add_elementwise_losses), kClassLosses(add_class_losses);

}  // namespace
}  // namespace samples
