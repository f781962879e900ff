#include <gtest/gtest.h>

#include <set>
#include <string_view>

#include "taper/aten/ops/op_ids.gen.h"
#include "taper/tests/samples/sample.h"

namespace samples {
namespace {

TEST(Coverage, EveryPublicOpHasASample) {
  std::set<std::string_view> missing(std::begin(at::kPublicOpIds), std::end(at::kPublicOpIds));
  for (const Sample& sample : all_samples()) {
    for (const std::string& id : sample.ids) missing.erase(id);
  }
  for (std::string_view id : missing) ADD_FAILURE() << id << " has no sample";
}

TEST(Coverage, EverySampleNamesOps) {
  const std::set<std::string_view> known(std::begin(at::kOpIds), std::end(at::kOpIds));
  for (const Sample& sample : all_samples()) {
    const testing::ScopedTrace trace(sample.location.file_name(),
                                     static_cast<int>(sample.location.line()), "this sample");
    EXPECT_FALSE(sample.ids.empty());
    for (const std::string& id : sample.ids) {
      EXPECT_TRUE(known.contains(id)) << id << " is not an entry of any op table";
    }
  }
}

}  // namespace
}  // namespace samples
