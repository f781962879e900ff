#include <fstream>
#include <nlohmann/json.hpp>
#include <thread>

#include "taper/tests/aten/ops/expectations.h"

namespace {

using namespace expectations;
using testing::HasSubstr;
using torch::monitor::Profiler;
using Activity = at::Observer::Activity;

std::vector<Profiler::Event> named(const Profiler& profiler, const std::string& name) {
  std::vector<Profiler::Event> events = profiler.events();
  std::erase_if(events, [&](const Profiler::Event& event) { return event.name != name; });
  return events;
}

TEST(Profiler, RecordsEachOpOnceWithItsShapesAndMemory) {
  const Tensor a = torch::ones({3, 4}, torch::requires_grad()), b = torch::ones({4, 5});
  Profiler profiler;
  const Tensor product = a.mm(b);
  product.view({15}).mul_(2);
  std::thread([&] { b.cos(); }).join();
  profiler.stop();
  b.sin();

  const auto products = named(profiler, "mm");
  ASSERT_EQ(products.size(), 1);
  EXPECT_EQ(products[0].shapes, "[3, 4], [4, 5]");
  EXPECT_EQ(products[0].new_bytes, 15 * sizeof(float));
  EXPECT_EQ(named(profiler, "view").at(0).new_bytes, 0);
  EXPECT_EQ(named(profiler, "mul_").size(), 1);
  EXPECT_TRUE(named(profiler, "cos").empty() && named(profiler, "sin").empty());
}

TEST(Profiler, OwnTimesOfNestedEventsAddUpToTheOutermost) {
  const Tensor x = leaf({1, 2});
  Profiler profiler;
  {
    RECORD_USER_SCOPE("step");
    x.exp().sum().backward();
  }
  profiler.stop();
  EXPECT_EQ(elements(x.grad()), elements(x.exp()));
  EXPECT_EQ(named(profiler, "ExpBackward0").at(0).activity, Activity::kBackward);
  double sum = 0;
  for (const Profiler::Event& event : profiler.events()) {
    EXPECT_GE(event.self_time, -1e-6) << event.name;
    sum += event.self_time;
  }
  EXPECT_NEAR(sum, named(profiler, "step").at(0).total_time, 1e-6);
}

TEST(Profiler, SurvivesErrorsAndScopesThatOutliveIt) {
  const Tensor x = counting({2, 3});
  std::optional<Profiler> first(std::in_place);
  EXPECT_ERROR(Profiler(), "another is recording");
  EXPECT_ERROR(first->table(), "call stop() first");
  RECORD_USER_SCOPE("open");
  first.reset();

  Profiler second;
  EXPECT_THROW(x.mm(x), c10::Error);
  x.t().mm(x);
  second.stop();
  EXPECT_EQ(named(second, "mm").size(), 2);
}

TEST(Profiler, TableCountsCallsByNameOrByShapes) {
  const Tensor small = counting({2}), large = counting({125'000});
  Profiler profiler;
  for (const Tensor& x : {small, large, large}) x.sin();
  profiler.stop();
  EXPECT_THAT(profiler.table(), HasSubstr(" 3       2.00  sin\n"));
  EXPECT_THAT(profiler.table(9, /*by_shapes=*/true), HasSubstr(" 1       0.00  sin [2]\n"));
  EXPECT_EQ(std::ranges::count(profiler.table(1, true), '\n'), 3);
}

TEST(Profiler, TraceIsJsonWhateverTheNames) {
  Profiler profiler;
  {
    RECORD_USER_SCOPE("\"}]\n\xff");
  }
  profiler.stop();
  const std::string file = testing::TempDir() + "/trace.json";
  profiler.export_chrome_trace(file);
  const auto event = nlohmann::json::parse(std::ifstream(file))["traceEvents"][0];
  EXPECT_EQ(event["name"], "\"}]\n\uFFFD");
  EXPECT_EQ(event["ph"], "X");
  EXPECT_EQ(event["dur"], profiler.events()[0].total_time);
  EXPECT_ERROR(profiler.export_chrome_trace(file + "/below"), "does not exist");
}

}  // namespace
