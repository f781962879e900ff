#include "taper/aten/cuda/api/generator.h"

#include <array>
#include <cstring>

#include "taper/aten/core/context.h"

namespace at {

std::shared_ptr<GeneratorImpl> CUDAGeneratorImpl::clone() const {
  auto copy = std::make_shared<CUDAGeneratorImpl>(device().index());
  copy->seed_ = seed_;
  copy->offset_ = offset_;
  return copy;
}

std::vector<uint8_t> CUDAGeneratorImpl::state() const {
  const std::array words{seed_, offset_};
  const auto* bytes = reinterpret_cast<const uint8_t*>(words.data());
  return {bytes, bytes + sizeof(words)};
}

void CUDAGeneratorImpl::set_state(ArrayRef<uint8_t> bytes) {
  std::array<uint64_t, 2> words{};
  TORCH_CHECK(bytes.size() == sizeof(words), "Generator::set_state: a CUDA generator's state has ",
              sizeof(words), " bytes, but this one has ", bytes.size());
  std::memcpy(words.data(), bytes.data(), sizeof(words));
  seed_ = words[0];
  offset_ = words[1];
}

const Generator& cuda::detail::getDefaultCUDAGenerator(DeviceIndex index) {
  return default_generator({kCUDA, index});
}

Generator cuda::detail::createCUDAGenerator(DeviceIndex index) {
  return make_generator<CUDAGeneratorImpl>(resolve_device({kCUDA, index}).index());
}

}  // namespace at
