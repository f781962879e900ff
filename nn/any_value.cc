#include "taper/nn/any_value.h"

#include <cxxabi.h>

#include <cstdlib>
#include <memory>

#include "taper/aten/core/error.h"

namespace torch::nn {

std::string detail::type_name(const std::type_info& type) {
  const std::unique_ptr<char, void (*)(void*)> name(
      abi::__cxa_demangle(type.name(), nullptr, nullptr, nullptr), std::free);
  return name ? name.get() : type.name();
}

void AnyValue::throw_wrong_type(const std::type_info& wanted) const {
  TORCH_CHECK_TYPE(false, "Attempted to cast AnyValue to ", detail::type_name(wanted),
                   ", but its actual type is ", detail::type_name(type_info()));
}

}  // namespace torch::nn
