#include "taper/aten/cpu/copy.h"

#include <gtest/gtest.h>

#include <cmath>
#include <numeric>
#include <vector>

#include "taper/aten/core/function_ref.h"
#include "taper/aten/core/visit_dtype.h"
#include "taper/aten/cpu/convert.h"
#include "taper/aten/cpu/simd/targets.h"

// Highway comes after targets.h.
#include <hwy/highway.h>
#include <hwy/targets.h>

namespace at::cpu {
namespace {

constexpr ScalarType kDtypes[] = {kBool,   kByte,   kChar, kShort,    kInt,   kLong,  kUInt16,
                                  kUInt32, kUInt64, kHalf, kBFloat16, kFloat, kDouble};

void on_each_instruction_set(function_ref<void()> check) {
  for (const int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    check();
  }
  hwy::SetSupportedTargetsForTest(0);
}

double element(const TensorBase& tensor, int64_t offset) {
  return visit_storable(tensor.scalar_type(), "element", [&]<class T>() {
    return static_cast<double>(tensor.data_ptr<T>()[offset]);
  });
}

// Fills the whole storage with small integers that repeat with a prime period.
TensorBase numbered(const Spec& spec) {
  TensorBase tensor = allocate(spec);
  visit_storable(spec.dtype, "numbered", [&]<class T>() {
    T* data = tensor.data_ptr<T>();
    for (size_t i = 0; i < tensor.storage().nbytes() / sizeof(T); ++i)
      data[i] = static_cast<T>(i % 127);
  });
  return tensor;
}

int64_t offset_of(const TensorBase& tensor, int64_t index) {
  int64_t offset = 0;
  for (int64_t d = tensor.dim() - 1; d >= 0; index /= tensor.size(d--))
    offset += index % tensor.size(d) * tensor.stride(d);
  return offset;
}

void expect_copy(const Spec& to, const Spec& from) {
  const TensorBase dst = allocate(to), src = numbered(from);
  fill_with(dst, 127);
  copy_into(dst, src);
  for (int64_t i = 0; i < dst.numel(); ++i) {
    const double value = element(src, offset_of(src, i));
    ASSERT_EQ(element(dst, offset_of(dst, i)), to.dtype == kBool ? value != 0 : value)
        << from.dtype << from.strides << " to " << to.dtype << to.strides << " at " << i;
  }
}

template <class To, class From>
std::vector<To> converted(const std::vector<From>& values) {
  std::vector<To> result(values.size());
  convert(result.data(), CppTypeToScalarType<To>::value, 1, values.data(),
          CppTypeToScalarType<From>::value, 1, std::ssize(values));
  return result;
}

TEST(Convert, EveryPairOfDtypesKeepsSmallIntegers) {
  on_each_instruction_set([] {
    for (const ScalarType to : kDtypes) {
      for (const ScalarType from : kDtypes) {
        expect_copy(Spec({557}, to), Spec({557}, from));
        expect_copy(Spec::strided({557}, {2}, to), Spec::strided({557}, {3}, from));
        expect_copy(Spec({3, 67}, to), Spec::strided({3, 67}, {5, 0}, from));
      }
    }
  });
}

TEST(Convert, FloatsOutOfRangeGiveDefinedIntegers) {
  on_each_instruction_set([] {
    // 33 elements cover a vector block and the scalar tail.
    const auto all = [](auto value) { return std::vector(33, value); };
    for (const float value : {NAN, INFINITY, -INFINITY, 1e19f}) {
      EXPECT_EQ(converted<int32_t>(all(value)), all(INT32_MIN));
      EXPECT_EQ(converted<int64_t>(all(value)), all(INT64_MIN));
      EXPECT_EQ(converted<uint8_t>(all(double{value})), all(uint8_t{0}));
    }
    EXPECT_EQ(converted<uint8_t>(all(300.7f)), all(uint8_t{44}));
    EXPECT_EQ(converted<uint8_t>(all(-1.5f)), all(uint8_t{255}));
    EXPECT_EQ(converted<uint64_t>(all(0x1.8p63)), all(uint64_t{3} << 62));
  });
}

TEST(Convert, VectorHalfConversionsMatchTheScalarOnes) {
  std::vector<Half> halves;
  std::vector<float> ties;
  for (int bits = 0; bits <= 0xffff; ++bits) halves.emplace_back(bits, Half::from_bits());
  for (int bits = 0; bits < 0x7c00; ++bits)
    ties.push_back(std::midpoint<float>(halves[bits], halves[bits + 1]));
  on_each_instruction_set([&] {
    const std::vector<float> floats = converted<float>(halves);
    for (size_t i = 0; i < halves.size(); ++i) {
      ASSERT_TRUE(floats[i] == float{halves[i]} ||
                  (std::isnan(floats[i]) && std::isnan(float{halves[i]})));
    }
    const std::vector<Half> rounded = converted<Half>(ties);
    for (size_t i = 0; i < ties.size(); ++i) ASSERT_EQ(rounded[i].x, i + i % 2);
  });
}

TEST(CopyInto, TransposesEveryElementSizeWithRaggedEdges) {
  for (const ScalarType dtype : {kByte, kHalf, kFloat, kDouble}) {
    for (const auto [rows, columns] : {std::pair{3, 1001}, {1001, 3}, {16, 16}, {531, 149}}) {
      const Spec transposed = Spec::strided({rows, columns}, {1, rows + 2}, dtype);
      expect_copy(Spec({rows, columns}, dtype), transposed);
      expect_copy(Spec::strided({rows, columns}, {2 * columns, 2}, kInt), transposed);
    }
  }
}

TEST(CopyInto, TransposesAResultLargeEnoughToBypassTheCaches) {
  expect_copy(Spec({1031, 1027}, kDouble), Spec::strided({1031, 1027}, {1, 1031}, kDouble));
}

TEST(CopyInto, ConvertsBetweenMemoryFormats) {
  const Spec planes({3, 19, 11, 13}, kFloat);
  const Spec pixels({3, 19, 11, 13}, kFloat, MemoryFormat::ChannelsLast);
  expect_copy(planes, pixels);
  expect_copy(pixels, planes);
  expect_copy(Spec({7, 3, 2, 9}, kFloat), Spec::strided({7, 3, 2, 9}, {1, 0, 7, 14}, kFloat));
}

TEST(CopyInto, CopiesManyShortRows) {
  expect_copy(Spec({2, 40000, 3}, kFloat), Spec::strided({2, 40000, 3}, {7, 4, 1}, kByte));
  expect_copy(Spec::strided({700, 2}, {5, 2}, kLong), Spec::strided({700, 2}, {0, 1}, kLong));
}

TEST(FillWith, LeavesTheGapsAlone) {
  const TensorBase tensor = numbered(Spec::strided({2, 2}, {4, 2}, kShort));
  fill_with(tensor, -1);
  const int16_t* data = tensor.data_ptr<int16_t>();
  EXPECT_EQ(std::vector(data, data + 7), (std::vector<int16_t>{-1, 1, -1, 3, -1, 5, -1}));
}

TEST(StagedOutput, WritesInPlaceWhenItCanAndOtherwiseOnCommit) {
  const TensorBase result = numbered(Spec({2}, kHalf));
  EXPECT_TRUE(StagedOutput(result, kHalf).tensor().is_same(result));
  const StagedOutput staged(result, kFloat);
  fill_with(staged.tensor(), 2.5);
  EXPECT_EQ(element(result, 1), 1);
  staged.commit();
  EXPECT_EQ(element(result, 1), 2.5);
  EXPECT_EQ(StagedOutput(TensorBase(), kFloat).data<float>(), nullptr);
}

}  // namespace
}  // namespace at::cpu
