// The expected texts are LibTorch 2.14's.

#include <cmath>
#include <sstream>

#include "taper/tests/aten/ops/expectations.h"

namespace {

using namespace expectations;

std::string printed(const Tensor& tensor, int64_t line_width = 80) {
  std::ostringstream out;
  torch::print(out, tensor, line_width);
  return out.str();
}

// The elements of a matrix of one row.
std::string row(const Doubles& values) {
  const std::string text = printed(doubles(values).unsqueeze(0));
  return text.substr(0, text.rfind('\n'));
}

TEST(Printing, EndsWithTypeAndSizes) {
  EXPECT_EQ(c10::str(Tensor()), "[ Tensor (undefined) ]");
  EXPECT_EQ(printed(counting({2, 0, 3})), "[ CPUDoubleType{2,0,3} ]");
  EXPECT_EQ(printed(doubles({1234567.891})[0]), "1234567.891\n[ CPUDoubleType{} ]");
  EXPECT_EQ(printed(longs({-1, 20})), " -1\n 20\n[ CPULongType{2} ]");
}

TEST(Printing, NotationFollowsTheRangeOfMagnitudes) {
  EXPECT_EQ(row({100, -999}), " 100 -999");
  EXPECT_EQ(row({1, 1234567890}), " 1.0000e+00  1.2346e+09");
  EXPECT_EQ(row({10.5, 1}), " 10.5000   1.0000");
  EXPECT_EQ(row({0.000005, 0.5}), " 5.0000e-06  5.0000e-01");
  EXPECT_EQ(row({1e-200, 1.5}), " 1.0000e-200   1.5000e+00");
  EXPECT_EQ(row({0.05, 0.01}), "0.01 *\n 5.0000  1.0000");
  EXPECT_EQ(row({123456.5, 1000}), "100000 *\n 1.2346  0.0100");
  EXPECT_EQ(row({NAN, 0.5}), "    nan  0.5000");
  EXPECT_EQ(row({INFINITY, -INFINITY}), "inf -inf");
}

TEST(Printing, HigherDimensionsAreListedMatrixByMatrix) {
  EXPECT_EQ(printed(counting({2, 2, 3})),
            "(1,.,.) = \n 0  1  2\n  3  4  5\n\n"
            "(2,.,.) = \n  6   7   8\n   9  10  11\n[ CPUDoubleType{2,2,3} ]");
}

TEST(Printing, WideMatrixIsSplitIntoColumns) {
  EXPECT_EQ(printed(counting({1, 6}), 12),
            "Columns 1 to 4 0  1  2  3\n\nColumns 5 to 6 4  5\n[ CPUDoubleType{1,6} ]");
}

}  // namespace
