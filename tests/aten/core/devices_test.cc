#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>

#include "taper/aten/core/context.h"
#include "taper/aten/core/type_properties.h"

namespace at {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

// Two devices of the type that is set aside for outside backends, for as long as it lives.
class TwoDevices final : public DeviceRuntime {
 public:
  TwoDevices() { register_device_runtime(kPrivateUse1, this); }
  ~TwoDevices() override { register_device_runtime(kPrivateUse1, nullptr); }

  DeviceIndex device_count() const override { return 2; }
  DeviceIndex current_device() const override { return current_; }
  void set_device(DeviceIndex index) override { current_ = index; }
  const Generator& default_generator(DeviceIndex index) override { return generators_.at(index); }

 private:
  DeviceIndex current_ = 0;
  std::array<Generator, 2> generators_ = {detail::createCPUGenerator(),
                                          detail::createCPUGenerator()};
};

TEST(Device, ParsesWhatItPrintsAndNothingElse) {
  for (const char* name : {"cpu", "cpu:0", "cuda", "cuda:127", "privateuseone:1"})
    EXPECT_EQ(Device(name).str(), name);
  for (const char* name :
       {"", "gpu", "CUDA", "cuda:", "cuda:-1", "cuda:01", "cuda:1x", "cuda:256", "cpu:1"}) {
    EXPECT_THROW(Device{name}, Error) << name;
  }
}

TEST(DeviceGuard, SwitchesForAScope) {
  const TwoDevices runtime;
  {
    const DeviceGuard guard({kPrivateUse1, 1});
    EXPECT_EQ(resolve_device(kPrivateUse1), Device(kPrivateUse1, 1));
  }
  EXPECT_EQ(runtime.current_device(), 0);
  EXPECT_THAT([] { DeviceGuard({kPrivateUse1, 2}); },
              ThrowsMessage<Error>(HasSubstr("invalid device ordinal")));
}

TEST(DeviceGuard, SaysWhyADeviceIsNotThere) {
  EXPECT_FALSE(hasXLA());
  EXPECT_THAT([] { DeviceGuard{kXLA}; },
              ThrowsMessage<Error>(HasSubstr("not compiled with XLA enabled")));
}

TEST(ManualSeed, ReachesEveryDevice) {
  const TwoDevices runtime;
  manual_seed(11);
  EXPECT_EQ(default_generator(kCPU).current_seed(), 11u);
  EXPECT_EQ(default_generator({kPrivateUse1, 1}).current_seed(), 11u);
}

TEST(Backend, RoundTripsThroughDeviceAndLayout) {
  for (const Backend backend :
       {Backend::CPU, Backend::PrivateUse1, Backend::SparseCUDA, Backend::MkldnnCPU}) {
    EXPECT_EQ(TensorOptions(backend).backend(), backend);
  }
  EXPECT_EQ(TensorOptions(kQInt8).backend(), Backend::QuantizedCPU);
  EXPECT_THROW(backend_of(kXLA, kSparse), NotImplementedError);
}

TEST(TensorOptions, MergeTakesOnlyWhatIsSet) {
  const TensorOptions base = dtype(kInt).device(kCUDA, 1).requires_grad(true);
  EXPECT_EQ(toString(base.merge_in(dtype(kHalf).device("cpu").device(std::nullopt))),
            "TensorOptions(dtype=c10::Half, device=cuda:1, layout=Strided (default), "
            "requires_grad=true, pinned_memory=false (default), memory_format=(nullopt))");
}

TEST(TensorOptions, UnsetDtypeFollowsTheDefault) {
  const TensorOptions options;
  set_default_dtype(kDouble);
  EXPECT_EQ(options.dtype(), kDouble);
  set_default_dtype(kFloat);
  EXPECT_THROW(set_default_dtype(kInt), TypeError);
}

TEST(DeprecatedTypeProperties, IsOneObjectPerPairAndConvertsToOptions) {
  EXPECT_EQ(&CPU(kFloat).cuda().toScalarType(kInt), &CUDA(kInt));
  EXPECT_EQ(CUDA(kInt).toString(), "CUDAIntType");
  const TensorOptions options = getDeprecatedTypeProperties(Backend::SparseCUDA, kByte);
  EXPECT_TRUE(options.device() == kCUDA && options.is_sparse() && options.dtype() == kByte);
}

}  // namespace
}  // namespace at
