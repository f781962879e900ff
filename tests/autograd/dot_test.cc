#include "taper/tests/aten/ops/expectations.h"

namespace {

using namespace expectations;
using namespace torch::autograd;
using testing::HasSubstr;

TEST(Dot, ShowsNodesSizesAndNames) {
  torch::nn::Linear layer(torch::nn::LinearOptions(2, 3).bias(false));
  const Tensor x = torch::ones({4, 2}).requires_grad_(), y = layer(x);
  impl::set_name(x, "input");
  EXPECT_EQ(x.name(), "input");
  EXPECT_EQ(to_dot(y * y, layer->named_parameters()), R"(digraph {
  node [shape=box, style=filled, fillcolor=white];
  output0 [label="Float[4, 3]", fillcolor=palegreen];
  n0 -> output0 [label="Float[4, 3]"];
  n0 [label="MulBackward0"];
  n1 -> n0 [label="Float[4, 3]"];
  n1 -> n0 [label="Float[4, 3]"];
  n1 [label="MmBackward0"];
  n2 -> n1 [label="Float[4, 2]"];
  n3 -> n1 [label="Float[3, 2]"];
  n3 [label="weight\nFloat[3, 2]", fillcolor=lightblue];
  n2 [label="input\nFloat[4, 2]", fillcolor=lightblue];
}
)");
}

TEST(Dot, NamesStayText) {
  const Tensor x = leaf({1});
  EXPECT_THAT(to_dot(x, {{"a\"]; b\\N &lt;\nc\\", x}}),
              HasSubstr(R"([label="a\"]; b\\N &amp;lt;\nc\\\nDouble[1]")"));
}

TEST(Dot, DrawsADeepGraph) {
  Tensor y = leaf({1});
  for (int i = 0; i < 100000; ++i) y = -y;
  EXPECT_THAT(to_dot(y), HasSubstr("n100000 -> n99999"));
}

}  // namespace
