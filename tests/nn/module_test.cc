#include <memory>
#include <string>
#include <vector>

#include "taper/tests/aten/ops/expectations.h"

namespace {

namespace nn = torch::nn;
using namespace expectations;
using Names = std::vector<std::string>;

struct BlockImpl : nn::Cloneable<BlockImpl> {
  BlockImpl() { BlockImpl::reset(); }
  void reset() override {
    scale = register_parameter("scale", torch::ones({2}));
    steps = register_buffer("steps", torch::zeros({}, torch::kLong));
    inner = register_module("inner", nn::Linear(2, 2));
  }
  Tensor forward(const Tensor& x) { return inner(x) * scale; }

  Tensor scale, steps;
  nn::Linear inner{nullptr};
};
TORCH_MODULE(Block);

struct Tree : nn::Module {
  Block left = register_module("left", Block());
  nn::ReLU right = register_module("right", nn::ReLU());
};

TEST(Module, ListsTensorsAndModulesByPathInOrder) {
  const Tree tree;
  EXPECT_EQ(tree.named_parameters().keys(),
            (Names{"left.scale", "left.inner.weight", "left.inner.bias"}));
  EXPECT_EQ(tree.named_buffers().keys(), Names{"left.steps"});
  EXPECT_EQ(tree.named_children().keys(), (Names{"left", "right"}));
  EXPECT_EQ(tree.named_modules("top", false).keys(),
            (Names{"top.left", "top.left.inner", "top.right"}));
  EXPECT_TRUE(tree.parameters(/*recurse=*/false).empty());
  EXPECT_TRUE(tree.parameters()[0].is_same(tree.left->scale));
}

TEST(Module, IncludesItselfOnlyWhenShared) {
  EXPECT_ERROR(Tree().modules(), "include_self");
  const auto tree = std::make_shared<Tree>();
  EXPECT_EQ(tree->modules().front(), tree);
  EXPECT_EQ(tree->left->modules().front(), tree->left.ptr());
}

TEST(Module, ListsASharedParameterOnce) {
  const nn::Linear layer(nn::LinearOptions(1, 1).bias(false));
  nn::init::constant_(layer->weight, 3);
  nn::Sequential net(layer, layer);
  ASSERT_EQ(net->parameters().size(), 1);
  net->forward(torch::ones({1, 1})).sum().backward();
  EXPECT_EQ(elements(layer->weight.grad()), Doubles{6});
}

TEST(Module, RefusesBadRegistrations) {
  const auto tree = std::make_shared<Tree>();
  const Tensor plain = torch::ones({1});
  EXPECT_ERROR(tree->left->register_parameter("scale", plain), "Parameter 'scale' already defined");
  EXPECT_FALSE(plain.requires_grad());
  EXPECT_ERROR(tree->register_buffer("a.b", plain), "must not contain a dot");
  EXPECT_ERROR(tree->register_module("", nn::ReLU()), "must not be empty");
  EXPECT_ERROR(tree->register_module("none", nn::ReLU(nullptr)), "empty ModuleHolder");
  EXPECT_ERROR(tree->register_module("none", std::shared_ptr<Tree>()), "null pointer");
  EXPECT_ERROR(tree->left->register_module("loop", tree), "would contain itself");
  EXPECT_ERROR(tree->replace_module("middle", nn::ReLU()), "'middle' is not defined");
  EXPECT_EQ(tree->modules().size(), 4);
}

TEST(Module, ReplacesAndUnregistersChildren) {
  Tree tree;
  tree.replace_module("left", nn::Linear(1, 1));
  EXPECT_EQ(tree.named_parameters().keys(), (Names{"left.weight", "left.bias"}));
  tree.unregister_module("left");
  EXPECT_EQ(tree.named_children()["right"], tree.right.ptr());
  EXPECT_ERROR(tree.unregister_module("left"), "No Module with name `left`");
}

TEST(Module, AppliesParentsFirst) {
  const auto tree = std::make_shared<Tree>();
  Names paths;
  tree->apply([&](const std::string& path, nn::Module&) { paths.push_back(path); });
  EXPECT_EQ(paths, (Names{"", "left", "left.inner", "right"}));

  tree->apply([](nn::Module& module) {
    if (auto* linear = module.as<nn::Linear>()) nn::init::zeros_(linear->bias);
  });
  EXPECT_EQ(elements(tree->left->inner->bias), (Doubles{0, 0}));

  int linears = 0;
  tree->apply([&](const std::shared_ptr<nn::Module>& m) { linears += !!m->as<nn::LinearImpl>(); });
  EXPECT_EQ(linears, 1);
}

TEST(Module, IsNamedByItsClassUnlessTold) {
  EXPECT_EQ(nn::Conv2d(1, 1, 1)->name(), "torch::nn::Conv2dImpl");
  EXPECT_EQ(nn::Module("Encoder").name(), "Encoder");
}

TEST(Module, PrintsNestedModulesAndLeavesTheStreamAlone) {
  nn::Module outer("Outer");
  outer.register_module("body", nn::Sequential(nn::Linear(1, 2)));
  std::ostringstream text;
  text << outer << true;
  EXPECT_EQ(text.str(),
            "Outer(\n"
            "  (body): torch::nn::Sequential(\n"
            "    (0): torch::nn::Linear(in_features=1, out_features=2, bias=true)\n"
            "  )\n"
            ")1");
}

TEST(Module, EvalReachesEveryModule) {
  Tree tree;
  tree.eval();
  EXPECT_FALSE(tree.left->inner->is_training());
  tree.train();
  EXPECT_TRUE(tree.left->inner->is_training());
}

TEST(Module, ToConvertsFloatingTensorsAndGradientsInPlace) {
  Block block;
  const Tensor held = block->scale;
  block(torch::ones({2})).sum().backward();
  block->to(torch::kDouble);
  EXPECT_EQ(held.scalar_type(), torch::kDouble);
  EXPECT_EQ(held.grad().scalar_type(), torch::kDouble);
  EXPECT_EQ(block->steps.scalar_type(), torch::kLong);

  block(doubles({1, 1})).sum().backward();
  EXPECT_EQ(block->inner->bias.grad().scalar_type(), torch::kDouble);
  EXPECT_EQ(elements(block->inner->bias.grad()), (Doubles{2, 2}));
}

TEST(Module, FailedToChangesNothing) {
  Block block;
  EXPECT_ERROR(block->to(torch::kInt), "floating point");
  EXPECT_THROW(block->to(torch::kXLA, torch::kDouble), c10::Error);
  for (const Tensor& p : block->parameters()) EXPECT_EQ(p.scalar_type(), torch::kFloat);
}

TEST(Module, ZeroGradDropsOrClears) {
  Block block;
  block(torch::ones({2})).sum().backward();
  block->zero_grad(/*set_to_none=*/false);
  EXPECT_EQ(elements(block->inner->bias.grad()), (Doubles{0, 0}));
  block->zero_grad();
  EXPECT_FALSE(block->inner->bias.grad().defined());
}

TEST(Cloneable, CopiesValuesIntoTensorsOfItsOwn) {
  Block block;
  block->to(torch::kDouble);
  block->steps.fill_(7);
  block->inner->weight.set_requires_grad(false);
  block->eval();
  Block copy(std::dynamic_pointer_cast<BlockImpl>(block->clone()));

  const Doubles expected = elements(block(doubles({1, 2})));
  for (const Tensor& p : block->parameters()) nn::init::zeros_(p);
  block->steps.zero_();
  EXPECT_EQ(elements(copy(doubles({1, 2}))), expected);
  EXPECT_EQ(copy->steps.item<int64_t>(), 7);
  EXPECT_TRUE(copy->named_parameters()["inner.bias"].is_same(copy->inner->bias));
  EXPECT_TRUE(copy->inner->bias.requires_grad());
  EXPECT_FALSE(copy->inner->weight.requires_grad());
  EXPECT_FALSE(copy->inner->is_training());
}

TEST(Cloneable, ExplainsWhatIsMissing) {
  struct Forgetful : nn::Cloneable<Forgetful> {
    Forgetful() { register_parameter("weight", torch::ones({1})); }
    void reset() override {}
  };
  EXPECT_ERROR(Tree().clone(), "Subclass torch::nn::Cloneable");
  EXPECT_ERROR(Forgetful().clone(), "inside reset()");
}

TEST(ModuleHolder, CopiesShareTheModule) {
  nn::Linear first(1, 1), empty(nullptr);
  nn::Linear second(first);
  EXPECT_EQ(first.get(), second.get());
  EXPECT_FALSE(empty);
  EXPECT_ERROR(empty(torch::ones({1})), "empty ModuleHolder");
}

TEST(OrderedDict, KeepsTheOrderOfInsertionThroughErase) {
  torch::OrderedDict<std::string, int> dict = {{"c", 1}, {"a", 2}, {"b", 3}};
  dict.erase("c");
  dict.insert("c", 4);
  EXPECT_EQ(dict.keys(), (Names{"a", "b", "c"}));
  EXPECT_EQ(dict["b"], 3);
  EXPECT_EQ(*dict.back(), 4);
  EXPECT_EQ(dict.find("d"), nullptr);
  EXPECT_ERROR(dict[3], "out of bounds");
  EXPECT_ERROR(dict["d"], "Key 'd' is not defined");
  EXPECT_ERROR(dict.update({{"d", 5}, {"a", 6}}), "Key 'a' already defined");
  EXPECT_FALSE(dict.contains("d"));
}

}  // namespace
