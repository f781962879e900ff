#include "taper/serialize/io/tensor_bytes.h"

#include <span>

namespace torch::serialize::detail {

Tensor elements_of(const Storage& storage, ScalarType dtype) {
  const auto count = static_cast<int64_t>(storage.nbytes() / elementSize(dtype));
  return wrap_storage(storage, dtype, {{count}, {1}});
}

Storage moved(const Storage& storage, Device device) {
  return elements_of(storage, kByte).to(device).storage();
}

void normalize_bools(const Storage& storage) {
  for (uint8_t& byte : std::span(static_cast<uint8_t*>(storage.mutable_data()), storage.nbytes())) {
    byte = byte != 0 ? 1 : 0;
  }
}

std::string_view text_of(const Storage& storage) {
  return {static_cast<const char*>(storage.data()), storage.nbytes()};
}

Storage storage_of(std::string_view text) {
  Storage storage(text.size(), GetCPUAllocator());
  text.copy(static_cast<char*>(storage.mutable_data()), text.size());
  return storage;
}

}  // namespace torch::serialize::detail
