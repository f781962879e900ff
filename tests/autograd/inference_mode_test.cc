#include "taper/tests/aten/ops/expectations.h"

namespace {

using namespace expectations;
using namespace torch::autograd;
using testing::ElementsAre;

Tensor inferred(const Doubles& values) {
  const torch::InferenceMode guard;
  return doubles(values);
}

TEST(InferenceMode, RecordsNothingEvenWithGradModeOn) {
  const Tensor x = leaf({1});
  const torch::InferenceMode guard;
  const torch::AutoGradMode on(true);
  const Tensor y = (x * 2).add_(x);
  EXPECT_TRUE(y.is_inference() && !y.requires_grad() && torch::InferenceMode::is_enabled());
  EXPECT_FALSE(x.view({1}).is_inference());
  const torch::InferenceMode off(false);
  EXPECT_TRUE((x * 2).requires_grad() && !(y * 2).is_inference());
}

TEST(InferenceMode, ItsTensorsCanOnlyBeReadAfterwards) {
  Tensor x = inferred({1, 2});
  EXPECT_TRUE(x[0].is_inference() && x.detach().is_inference());
  EXPECT_THAT(elements(x + leaf({1})), ElementsAre(2, 3));
  EXPECT_ERROR(x * leaf({1}), "Inference tensors cannot be saved for backward");
  EXPECT_ERROR(x[0].zero_(), "Inplace update to inference tensor");
  EXPECT_ERROR(torch::add_out(x, x, x), "Inplace update to inference tensor");
  EXPECT_ERROR(x.requires_grad_(), "Setting requires_grad=True on inference tensor");
  EXPECT_THAT(elements(x.clone().add_(1).requires_grad_()), ElementsAre(2, 3));
}

TEST(InferenceMode, WritesAndViewsOfNormalTensorsStaySafe) {
  const Tensor y = leaf({1}).exp();
  Tensor view;
  {
    const torch::InferenceMode guard;
    view = y.view({1});
    y.add_(1);
  }
  EXPECT_ERROR(y.backward(), "modified by an inplace");
  EXPECT_ERROR(view.add_(1), "created in inference mode");
}

TEST(InferenceMode, BackwardWithinItGivesNormalGradients) {
  const Tensor x = leaf({3}), y = x * x;
  {
    const torch::InferenceMode guard;
    y.backward();
  }
  EXPECT_THAT(elements(x.grad().add_(1)), ElementsAre(7));
}

}  // namespace
