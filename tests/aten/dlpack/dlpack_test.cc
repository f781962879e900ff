#include <ATen/DLConvertor.h>

#include <array>
#include <cstring>

#include "taper/tests/aten/ops/expectations.h"

namespace {

using namespace expectations;

/// An array of another library, whose deleter counts its calls.
struct Foreign {
  Foreign(void* data, Longs shape, Longs steps)
      : sizes(std::move(shape)), strides(std::move(steps)) {
    managed.version = {1, 0};
    managed.manager_ctx = this;
    managed.deleter = [](auto* self) { ++static_cast<Foreign*>(self->manager_ctx)->deletions; };
    managed.dl_tensor = {.data = data,
                         .device = {kDLCPU, 0},
                         .ndim = static_cast<int32_t>(sizes.size()),
                         .dtype = {kDLFloat, 64, 1},
                         .shape = sizes.data(),
                         .strides = strides.empty() ? nullptr : strides.data(),
                         .byte_offset = 0};
  }

  Longs sizes, strides;
  int deletions = 0;
  DLManagedTensorVersioned managed{};
};

TEST(DLPack, AnExportDescribesTheViewAndOutlivesIt) {
  Tensor view = counting({3, 4}).t().slice(0, 1);
  DLManagedTensor* const managed = at::toDLPack(view);
  view.unsqueeze_(0);
  view.reset();
  const DLTensor& array = managed->dl_tensor;
  EXPECT_EQ(Longs(array.shape, array.shape + array.ndim), (Longs{3, 3}));
  EXPECT_EQ(Longs(array.strides, array.strides + array.ndim), (Longs{1, 4}));
  EXPECT_EQ(array.dtype.code, kDLFloat);
  EXPECT_EQ(array.dtype.bits, 64);
  EXPECT_EQ(array.device.device_type, kDLCPU);
  EXPECT_EQ(static_cast<double*>(array.data)[4], 5);
  managed->deleter(managed);
}

TEST(DLPack, ARoundTripSharesMemoryInEveryDtype) {
  for (const auto dtype : {at::kBool, at::kByte, at::kChar, at::kShort, at::kInt, at::kLong,
                           at::kUInt16, at::kUInt32, at::kUInt64, at::kHalf, at::kBFloat16,
                           at::kFloat, at::kDouble, at::kComplexFloat, at::kComplexDouble}) {
    const Tensor x = torch::empty({2}, dtype), y = at::fromDLPackVersioned(toDLPackVersioned(x));
    EXPECT_EQ(y.scalar_type(), dtype);
    EXPECT_EQ(y.data_ptr(), x.data_ptr());
  }
}

TEST(DLPack, LentMemoryCannotMove) {
  const Tensor x = counting({2}), y = at::fromDLPack(at::toDLPack(x));
  EXPECT_ERROR(x.resize_({1000}), "not resizable");
  EXPECT_EQ(elements(y), (Doubles{0, 1}));
}

TEST(DLPack, AReadOnlyExportHasTheFlag) {
  DLManagedTensorVersioned* const managed = at::toDLPackVersionedReadOnly(counting({1}));
  EXPECT_EQ(managed->flags, DLPACK_FLAG_BITMASK_READ_ONLY);
  EXPECT_EQ(managed->version.major, 1U);
  managed->deleter(managed);
}

TEST(DLPack, RefusesToExportWhatItCannotDescribe) {
  const Tensor z = torch::ones({2}, torch::kComplexFloat);
  EXPECT_ERROR(at::toDLPack(z.conj()), "resolve_conj");
  EXPECT_ERROR(at::toDLPack(torch::imag(z.conj())), "resolve_neg");
  EXPECT_ERROR(at::toDLPack(counting({2}).to_sparse()), "to_dense");
  EXPECT_ERROR(at::toDLPack(torch::quantize_per_tensor(torch::ones(2), 1, 0, torch::kQInt8)),
               "dequantize");
  EXPECT_ERROR(at::toDLPack(Tensor()), "undefined");
}

TEST(DLPack, TheLastViewOfAnImportRunsTheDeleterOnce) {
  std::array<double, 5> memory = {9, 0, 1, 2, 3};
  Foreign foreign(memory.data(), {2, 2}, {});
  foreign.managed.dl_tensor.byte_offset = sizeof(double);
  Tensor row = at::fromDLPackVersioned(&foreign.managed)[1];
  EXPECT_EQ(elements(row), (Doubles{2, 3}));
  EXPECT_EQ(foreign.deletions, 0);
  row.reset();
  EXPECT_EQ(foreign.deletions, 1);
}

TEST(DLPack, ADeleterOfTheCallersReplacesTheArrays) {
  double number = 1;
  Foreign foreign(&number, {}, {});
  void* released = nullptr;
  at::fromDLPackVersioned(&foreign.managed, [&](void* data) { released = data; });
  EXPECT_EQ(released, &number);
  EXPECT_EQ(foreign.deletions, 0);
}

TEST(DLPack, ARefusedImportStaysTheCallers) {
  std::array<double, 2> memory = {};
  const auto error_after = [&](auto change) {
    Foreign foreign(memory.data(), {2}, {1});
    change(foreign.managed);
    const std::string error = error_of([&] { at::fromDLPackVersioned(&foreign.managed); });
    EXPECT_EQ(foreign.deletions, 0);
    return error;
  };
  using testing::HasSubstr;
  EXPECT_THAT(error_after([](auto& m) { m.version.major = 2; }), HasSubstr("DLPack 2.x"));
  EXPECT_THAT(error_after([](auto& m) { m.dl_tensor.dtype.lanes = 4; }), HasSubstr("4 lanes"));
  EXPECT_THAT(error_after([](auto& m) { m.dl_tensor.ndim = -1; }), HasSubstr("-1 dimensions"));
  EXPECT_THAT(error_after([](auto& m) { m.dl_tensor.shape[0] = -2; }), HasSubstr("negative"));
  EXPECT_THAT(error_after([](auto& m) { m.dl_tensor.data = nullptr; }), HasSubstr("null"));
  EXPECT_THAT(error_after([](auto& m) { m.dl_tensor.byte_offset = 1; }), HasSubstr("aligned"));
  EXPECT_THAT(error_after([](auto& m) { m.dl_tensor.strides[0] = -1; }), HasSubstr("negative"));
  EXPECT_THAT(error_after([](auto& m) { m.dl_tensor.device.device_type = kDLVulkan; }),
              HasSubstr("device type 7"));
}

TEST(DLPack, ACopyTakesBackwardAndMisalignedArrays) {
  const std::array<double, 6> numbers = {0, 1, 2, 3, 4, 5};
  alignas(double) std::array<char, sizeof(numbers) + 1> memory;
  std::memcpy(&memory[1], numbers.data(), sizeof(numbers));
  const Foreign foreign(&memory[1 + 2 * sizeof(double)], {2, 1, 3}, {3, -7, -1});
  const Tensor copy = at::copy_from_dlpack(foreign.managed.dl_tensor);
  EXPECT_EQ(copy.sizes(), (Longs{2, 1, 3}));
  EXPECT_EQ(elements(copy), (Doubles{2, 1, 0, 5, 4, 3}));
}

}  // namespace
