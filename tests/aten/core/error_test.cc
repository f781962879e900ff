#include "taper/aten/core/error.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <vector>

namespace c10 {
namespace {

using testing::StrEq;
using testing::ThrowsMessage;

TEST(Str, PrintsNumbersTextContainersAndOptionals) {
  EXPECT_EQ(str("a", 1, ' ', 2.5, std::string("b")), "a1 2.5b");
  EXPECT_EQ(str(std::vector{1, 2}, std::optional(3), std::optional<int>()), "[1, 2]3None");
}

TEST(Check, ThrowsItsErrorTypeWithTheMessage) {
  const auto with_message = [] { TORCH_CHECK_INDEX(1 > 2, "index ", 7); };
  const auto without = [] { TORCH_CHECK(1 > 2); };
  EXPECT_THAT(with_message, ThrowsMessage<IndexError>(StrEq("index 7")));
  EXPECT_THAT(without, ThrowsMessage<Error>(StrEq("Expected 1 > 2 to be true, but got false.")));
}

TEST(Check, EvaluatesItsMessageOnlyOnFailure) {
  int evaluations = 0;
  TORCH_CHECK(evaluations == 0, ++evaluations);
  EXPECT_EQ(evaluations, 0);
}

TEST(Warn, OnceWritesOnce) {
  testing::internal::CaptureStderr();
  for (int i = 0; i < 3; ++i) {
    TORCH_WARN_ONCE("careful ", i);
  }
  EXPECT_EQ(testing::internal::GetCapturedStderr(), "Warning: careful 0\n");
}

}  // namespace
}  // namespace c10
