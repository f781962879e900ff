// libFuzzer's targets, of which TAPER_FUZZ names one. A reader may throw `c10::Error` and nothing
// else, and what it returns must be safe to use.
#include <cstdlib>
#include <string_view>

#include "taper/autograd/autograd.h"
#include "taper/serialize/formats/safetensors.h"
#include "taper/serialize/io/tensor_bytes.h"
#include "taper/serialize/key_table.h"
#include "taper/serialize/pickle/reader.h"

namespace {

namespace detail = torch::serialize::detail;

// An archive's checksums would stop every mutation, so the pickle is read without one.
torch::IValue read_pickle(std::string_view bytes) {
  detail::Budget budget(bytes.size());
  const auto storage = [&](const std::string& key) {
    budget.spend(4096);
    return detail::storage_of(std::string(64, key.ends_with('9') ? '\xff' : '\0'));
  };
  return detail::read_pickle(bytes, {storage, nullptr, torch::kCPU, budget});
}

torch::IValue read_safetensors(std::string_view bytes) {
  return detail::read_safetensors(detail::Source::of_memory(bytes), torch::kCPU).value;
}

void touch(const std::string& /*path*/, const torch::IValue& leaf) {
  if (!leaf.isTensor() || leaf.toTensor().numel() > 4096) return;
  const torch::Tensor& tensor = leaf.toTensor();
  std::ignore = tensor.is_quantized() ? tensor.dequantize() : tensor.to_dense().clone();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const char* data, size_t size) try {
  static const auto kRead =
      std::getenv("TAPER_FUZZ") == std::string_view("pickle") ? read_pickle : read_safetensors;
  detail::for_each_leaf(kRead({data, size}), touch);
  return 0;
} catch (const c10::Error&) {
  return 0;
}
