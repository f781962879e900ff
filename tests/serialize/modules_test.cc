// State dicts, and modules in files.
#include "taper/tests/serialize/scratch.h"

namespace {

using namespace expectations;
using namespace scratch;
using testing::ElementsAre;
namespace nn = torch::nn;

IN_EACH_FORMAT(Modules);

nn::Sequential make_net(int64_t outputs = 2) {
  nn::Sequential net(nn::Linear(3, 4), nn::Functional(torch::relu), nn::BatchNorm1d(4),
                     nn::Linear(4, outputs));
  net->forward(torch::randn({5, 3}));
  return net;
}

struct Tied : nn::Module {
  Tensor first = register_parameter("first", torch::randn({2, 2}));
  Tensor second = register_parameter("second", first);
};

// Keeps a number beside its tensors.
struct Counted : nn::LinearImpl {
  Counted() : LinearImpl(1, 1) {}
  void save(torch::serialize::OutputArchive& archive) const override {
    LinearImpl::save(archive);
    archive.write("count", count);
  }
  void load(torch::serialize::InputArchive& archive) override {
    LinearImpl::load(archive);
    count = archive.get<int>("count");
  }

  int count = 0;
};

TEST_P(Modules, LoadKeepsTheTensorsThatAnOptimizerHolds) {
  const nn::Sequential saved = make_net();
  torch::save(saved, file);
  nn::Sequential net = make_net();
  const Tensor held = net->parameters()[0], row = held.detach()[1];
  torch::load(net, file);
  EXPECT_EQ(numbers_of(*net), numbers_of(*saved));
  EXPECT_TRUE(held.is_same(net->parameters()[0]) && held.requires_grad());
  EXPECT_TRUE(identical(row, saved->parameters()[0][1]));
}

TEST_P(Modules, LoadConvertsToTheModulesDtypeAndMemoryFormat) {
  nn::Conv2d saved(2, 2, 2), net(2, 2, 2);
  saved->to(torch::kHalf);
  torch::save(saved, file);
  net->weight.set_data(net->weight.detach().contiguous(torch::MemoryFormat::ChannelsLast));
  torch::load(net, file);
  EXPECT_TRUE(identical(net->weight, saved->weight.to(torch::kFloat)));
  EXPECT_TRUE(net->weight.is_contiguous(torch::MemoryFormat::ChannelsLast));
}

TEST_P(Modules, WrongShapeOrMissingKeyChangesNothing) {
  torch::save(make_net(), file);
  nn::Sequential wider = make_net(7), longer = make_net();
  longer->push_back(nn::Linear(2, 2));
  const Tensor row = wider->parameters()[0].detach()[1];  // So that one write is in place.
  const Doubles wider_before = numbers_of(*wider), longer_before = numbers_of(*longer);
  EXPECT_ERROR(torch::load(wider, file),
               "size mismatch for '3.weight': it was saved as [2, 4] but is loaded into [7, 4]");
  EXPECT_ERROR(torch::load(longer, file), "'4.weight', '4.bias'");
  EXPECT_EQ(numbers_of(*wider), wider_before);
  EXPECT_EQ(numbers_of(*longer), longer_before);
}

TEST_P(Modules, TiedWeightsNeedOnlyOneOfTheirNames) {
  Tied saved, both, one;
  torch::save(saved, file);
  torch::load(both, file);
  EXPECT_TRUE(identical(both.second, saved.first) && both.first.is_same(both.second));

  auto state = saved.state_dict();
  state.erase("first");
  torch::save(state, file);
  torch::load(one, file);
  EXPECT_TRUE(identical(one.first, saved.first));
}

TEST_P(Modules, WeightsThatWereTiedInTheFileStayApartInTheModule) {
  torch::save(Tied(), file);
  nn::Module apart;
  const Tensor first = apart.register_buffer("first", torch::zeros({2, 2}));
  const Tensor second = apart.register_buffer("second", torch::zeros({2, 2}));
  torch::load(apart, file);
  EXPECT_TRUE(identical(first, second));
  EXPECT_FALSE(first.is_alias_of(second));
}

TEST_P(Modules, SubmodulesOwnSaveAndLoadAreCalled) {
  nn::Module saved, net;
  saved.register_module("part", std::make_shared<Counted>())->count = 7;
  const auto part = net.register_module("part", std::make_shared<Counted>());
  torch::save(saved, file);
  torch::load(net, file);
  EXPECT_EQ(part->count, 7);
  EXPECT_EQ(numbers_of(net), numbers_of(saved));
}

TEST_P(Modules, MissingKeyStopsTheLoadThatCalledTheModules) {
  struct Trainer {
    void load(torch::serialize::InputArchive& archive) {
      net->load(archive);
      has_gone_on = true;
    }

    nn::Sequential net = make_net();
    bool has_gone_on = false;
  } trainer;
  torch::save(nn::Linear(1, 1), file);
  EXPECT_ERROR(torch::load(trainer, file), "Missing key(s)");
  EXPECT_FALSE(trainer.has_gone_on);
}

TEST_P(Modules, LoadWorksInInferenceModeAndLeavesATrainableModel) {
  torch::save(nn::Linear(2, 1), file);
  nn::Linear net(2, 1);
  {
    const torch::InferenceMode guard;
    torch::load(net, file);
  }
  net(torch::ones({3, 2}, torch::requires_grad())).sum().backward();
  EXPECT_EQ(elements(net->weight.grad()), (Doubles{3, 3}));
}

TEST(StateDict, HasPythonsKeysAndSharesMemory) {
  const nn::Sequential net = make_net();
  const auto state = net->state_dict();
  EXPECT_THAT(state.keys(),
              ElementsAre("0.weight", "0.bias", "2.weight", "2.bias", "2.running_mean",
                          "2.running_var", "2.num_batches_tracked", "3.weight", "3.bias"));
  state["0.bias"].fill_(4);
  EXPECT_EQ(elements(net->parameters()[1]), Doubles(4, 4));
}

TEST(StateDict, StrictRefusesAndLenientReportsKeys) {
  const nn::Sequential source = make_net();
  nn::Sequential net = make_net();
  const Doubles before = numbers_of(*net);
  auto state = source->state_dict();
  state.insert("head.bias", torch::ones(1));
  EXPECT_ERROR(net->load_state_dict(state), "Unexpected key(s): 'head.bias'");
  state.erase("3.bias");
  EXPECT_ERROR(net->load_state_dict(state), "Missing key(s)");
  EXPECT_EQ(numbers_of(*net), before);

  const auto [missing, unexpected] = net->load_state_dict(state, /*strict=*/false);
  EXPECT_THAT(missing, ElementsAre("3.bias"));
  EXPECT_THAT(unexpected, ElementsAre("head.bias"));
  EXPECT_TRUE(identical(net->parameters()[0], state["0.weight"]));
  EXPECT_FALSE(net->parameters()[0].is_alias_of(state["0.weight"]));
}

TEST(StateDict, IsCopiedIntoTheMemoryThatTheModuleHas) {
  nn::Linear source(2, 2), net(2, 2);
  const float* first = net->weight.data_ptr<float>();
  net->load_state_dict(source->state_dict());
  EXPECT_EQ(net->weight.data_ptr<float>(), first);
  EXPECT_EQ(numbers_of(*net), numbers_of(*source));
}

TEST(StateDict, AssignTakesTheMemoryAndTheDtype) {
  nn::Linear source(2, 2), net(2, 2);
  source->to(torch::kDouble);
  net->load_state_dict(source->state_dict(), /*strict=*/true, /*assign=*/true);
  EXPECT_TRUE(net->weight.is_alias_of(source->weight) && net->weight.requires_grad());
  EXPECT_EQ(net->weight.scalar_type(), torch::kDouble);
}

TEST(StateDict, ComplexValuesAreNotCutToReal) {
  nn::Linear net(1, 1);
  auto state = net->state_dict();
  state["bias"] = torch::ones(1, torch::kComplexFloat);
  EXPECT_ERROR(net->load_state_dict(state), "dtype mismatch for 'bias'");
}

TEST(Jit, GivesTheDataOfAFileAndRefusesToRun) {
  const nn::Sequential net = make_net();
  std::stringstream stream;
  torch::save(net, stream);
  const torch::jit::Module module = torch::jit::load(stream);
  EXPECT_EQ(module.parameters().size(), 6);
  EXPECT_EQ(module.named_buffers()[0].name, "2.running_mean");
  EXPECT_TRUE(identical(module.attr("3").toModule().attr("bias").toTensor(), net->parameters()[5]));
  EXPECT_ERROR(module.attr("absent"), "does not have a field with name 'absent'");
  EXPECT_ERROR(module.forward({torch::ones(3)}), "cannot run its TorchScript method 'forward'");
}

}  // namespace
