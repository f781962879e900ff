// The spellings that LibTorch programs use most, written as those programs write them.

#include <ATen/ATen.h>
#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/hip/HIPCachingAllocator.h>
#include <torch/cuda.h>
#include <torch/nn/functional.h>
#include <torch/script.h>
#include <torch/types.h>

#include "taper/tests/aten/ops/expectations.h"

namespace at {
class Tensor;  // Programs declare it ahead, which an inline namespace would break.
}  // namespace at

namespace {

using expectations::Doubles;
using expectations::elements;

static_assert(TORCH_VERSION_MAJOR == 2 && TORCH_VERSION_MINOR == 14);
static_assert(std::is_same_v<torch::Tensor, at::Tensor>);
static_assert(std::is_same_v<torch::autograd::tensor_list, std::vector<at::Tensor>>);
static_assert(std::is_same_v<torch::optional<int>, c10::optional<int>>);
static_assert(std::is_same_v<at::ArrayRef<int64_t>, torch::IntArrayRef>);
static_assert(torch::kF32 == at::kFloat && torch::kInt64 == c10::ScalarType::Long);
static_assert(torch::kFloat16 == torch::kHalf && torch::kUInt8 == torch::kByte);

TEST(Spellings, DevicesThatAreAbsentSaySo) {
  const torch::Device device(torch::cuda::is_available() ? torch::kCUDA : torch::kCPU);
  EXPECT_TRUE(device.is_cpu());
  EXPECT_EQ(torch::cuda::device_count(), 0);
  EXPECT_FALSE(torch::hasXLA() || torch::mps::is_available());
  torch::cuda::manual_seed_all(1);
  c10::cuda::CUDACachingAllocator::emptyCache();
  for (const c10::DeviceType type : {torch::kCUDA, torch::kXLA, torch::kMPS, torch::kHIP}) {
    EXPECT_THROW(torch::zeros({1}, torch::device(type)), c10::Error);
    EXPECT_THROW(torch::zeros({1}).to(type), c10::Error);
  }
  EXPECT_ERROR(torch::zeros({1}).cuda(), "CUDA");
  EXPECT_ERROR(torch::zeros({1}).hip(), "HIP");
}

TEST(Spellings, OlderTypeObjectsWorkAsOptions) {
  torch::Tensor x = torch::ones({2}, torch::CPU(torch::kDouble));
  EXPECT_EQ(x.type(), torch::getVariableType(at::Backend::CPU, torch::kDouble));
  EXPECT_EQ(torch::zeros({1}, x.type()).dtype(), torch::kDouble);
  EXPECT_EQ(x.to(torch::CPU(torch::kInt)).toString(), "CPUIntType");
  EXPECT_EQ(x.toBackend(at::Backend::CPU).toType(torch::kLong).data<int64_t>()[1], 1);
  EXPECT_ERROR(torch::ones({2}, torch::CUDA(torch::kFloat)), "CUDA");
  torch::set_requires_grad(x, true);
  EXPECT_TRUE(x.is_variable() && x.requires_grad());
  EXPECT_FALSE(torch::is_cuda(x) || torch::is_hip(x) || torch::is_sparse(x));
  EXPECT_EQ(torch::get_device(x), -1);
  EXPECT_EQ(x.layout(), torch::kStrided);
}

TEST(Spellings, OptionsChainFromAnyStart) {
  const auto options = torch::TensorOptions().dtype(torch::kFloat64).device(torch::kCPU);
  EXPECT_EQ(torch::full({2}, 3, options).dtype(), torch::kDouble);
  EXPECT_TRUE(torch::randn({2}, torch::dtype(torch::kFloat32).requires_grad(true)).requires_grad());
  EXPECT_TRUE(torch::tensor({1.0, 2.0}, torch::requires_grad()).is_leaf());
  const torch::Tensor x = torch::arange(3);
  EXPECT_EQ(torch::ones_like(x, torch::kBool).to(x.device(), x.dtype()).scalar_type(),
            torch::kLong);
  EXPECT_EQ(x.new_zeros({1}).element_size(), 8);
}

TEST(Spellings, ElementsAreReadAndWrittenManyWays) {
  using namespace torch::indexing;
  std::vector<float> memory{1, 2, 3, 4, 5, 6};
  torch::Tensor x = torch::from_blob(memory.data(), {2, 3}).clone();
  auto elements_of = x.accessor<float, 2>();
  const torch::TensorAccessor<float, 1> row = elements_of[1];
  for (const auto i : c10::irange(x.size(1))) elements_of[0][i] += row[i];
  x.index_put_({1, Slice(1, None)}, 0);
  x.index_put_({x > 8}, -1);
  x[0][0] += 1;
  EXPECT_EQ(elements(x.index({Ellipsis, None})), (Doubles{6, 7, -1, 4, 0, 0}));
  EXPECT_EQ(x[1][0].item().toInt(), 4);
  EXPECT_ERROR(x.data_ptr<double>(), "expected scalar type Double but found Float");
  EXPECT_ERROR(x.item<float>(), "6 elements");
}

TEST(Spellings, OverloadsResolveAsInLibTorch) {
  const torch::Tensor x = torch::tensor({{3.0, 4.0}, {0.0, 1.0}});
  EXPECT_EQ(elements(std::get<1>(torch::max(x, 1))), (Doubles{1, 1}));
  EXPECT_EQ(elements(torch::min(x, x.t())), (Doubles{3, 0, 0, 1}));
  EXPECT_EQ(elements(x.norm(2, 1)), (Doubles{5, 1}));
  EXPECT_EQ(elements(x.sum({0, 1}) + x.mean(0, true)), (Doubles{9.5, 10.5}));
  EXPECT_EQ(elements(torch::where(x > 2, x, 0).clamp(c10::nullopt, 3.5)), (Doubles{3, 3.5, 0, 0}));
  EXPECT_EQ(elements(torch::pow(2, x) - x.square()), (Doubles{-1, 0, 1, 1}));
  EXPECT_EQ(elements(torch::mse_loss(x, x * 2, torch::Reduction::Sum)), Doubles{26});
  EXPECT_EQ(elements(torch::meshgrid({x[0], x[1]}, "ij")[0]), (Doubles{3, 3, 4, 4}));
  EXPECT_TRUE(x.repeat_interleave(2, 0).chunk(2)[0].equal(x[0].expand_as(x)));
}

TEST(Spellings, ChecksThrowWithTheirArguments) {
  const auto check = [] {
    TORCH_CHECK(false, "sizes ", torch::ones({2, 3}).sizes(), " are wrong");
  };
  EXPECT_ERROR(check(), "sizes [2, 3] are wrong");
}

}  // namespace
