#include "taper/tests/aten/ops/expectations.h"

namespace {

using namespace expectations;
using namespace torch::autograd;

// The cube, with a gradient that is off in one element, or that has no derivative of its own.
enum class Flaw : int64_t { kNone, kWrongElement, kDetached };

struct Cube : Function<Cube> {
  static Tensor forward(AutogradContext* ctx, const Tensor& x, Flaw flaw) {
    ctx->save_for_backward({x});
    ctx->saved_data["flaw"] = static_cast<int64_t>(flaw);
    return x.pow(3);
  }
  static variable_list backward(AutogradContext* ctx, const variable_list& grads) {
    const auto flaw = static_cast<Flaw>(ctx->saved_data["flaw"].toInt());
    const Tensor x = ctx->get_saved_variables()[0];
    const Tensor slope = 3 * (flaw == Flaw::kDetached ? x.detach() : x).square();
    if (flaw == Flaw::kWrongElement) slope[1][0].add_(1);
    return {grads[0] * slope, Tensor()};
  }
};

auto cube(Flaw flaw) {
  return [flaw](const Tensor& x) { return Cube::apply(x, flaw); };
}

TEST(Gradcheck, PassesRightDerivativesAndRestoresTheInput) {
  const Tensor x = counting({2, 2}).t().detach().requires_grad_();
  const auto options = GradcheckOptions().check_forward_ad(true);
  EXPECT_TRUE(gradcheck(cube(Flaw::kNone), x, options));
  EXPECT_TRUE(gradgradcheck(cube(Flaw::kNone), x, {}, options));
  EXPECT_EQ(elements(x), (Doubles{0, 2, 1, 3}));
  EXPECT_FALSE(x.grad().defined());
}

TEST(Gradcheck, NamesTheWrongEntry) {
  const Tensor x = counting({2, 2}).requires_grad_();
  EXPECT_ERROR(gradcheck(cube(Flaw::kWrongElement), x),
               "output element [1, 0] and input element [1, 0], backward gives 13 and finite "
               "differences give 12 (1 of 16");
  EXPECT_FALSE(gradcheck(cube(Flaw::kWrongElement), x, GradcheckOptions().raise_exception(false)));
}

TEST(Gradcheck, FindsAGraphThatIsCut) {
  const Tensor x = counting({2, 2}).requires_grad_();
  EXPECT_ERROR(gradcheck([](const Tensor& t) { return t.detach(); }, x), "backward gives 0");
  EXPECT_TRUE(gradcheck(cube(Flaw::kDetached), x));
  EXPECT_ERROR(gradgradcheck(cube(Flaw::kDetached), x), "gradgradcheck: Jacobian mismatch");
}

TEST(Gradcheck, TakesListsConstantsAndAModulesParameters) {
  const auto f = [](const Tensor& a, const Tensor& index, const Tensor& unused) {
    return variable_list{index * 2, a.index_select(0, index).sin(), unused.sum() * 0};
  };
  const variable_list inputs = {leaf({1, 2}), longs({1, 1, 0}), leaf({3})};
  EXPECT_TRUE(gradcheck(f, inputs));
  EXPECT_TRUE(gradgradcheck(f, inputs));

  torch::nn::Linear layer(2, 2);
  layer->to(torch::kDouble);
  const auto apply = [&](const variable_list&) { return layer(doubles({1, 2})).tanh(); };
  EXPECT_TRUE(gradgradcheck(apply, layer->parameters()));
}

TEST(Gradcheck, SaysWhyItCannotCheck) {
  const auto f = cube(Flaw::kNone);
  EXPECT_ERROR(gradcheck(f, doubles({1})), "must require grad");
  EXPECT_ERROR(gradcheck(f, leaf({1}).expand({2})), "overlaps itself");
  EXPECT_ERROR(gradcheck(f, torch::full({1}, 3.3).requires_grad_()), "this needs Double");
}

}  // namespace
