#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <map>

#include "taper/aten/aten.h"

namespace at {
namespace {

TEST(VariableHooks, ThrowInTheirOwnNameWithoutAutograd) {
  const Tensor x = ones({1});
  const std::map<std::string, std::function<void()>> calls = {
      {"variable_data", [&] { x.variable_data(); }},
      {"tensor_data", [&] { x.tensor_data(); }},
      {"data", [&] { x.data(); }},
      {"set_data", [&] { x.set_data(x); }},
      {"is_leaf", [&] { x.is_leaf(); }},
      {"output_nr", [&] { x.output_nr(); }},
      {"_version", [&] { x._version(); }},
      {"set_requires_grad", [&] { x.requires_grad_(); }},
      {"retain_grad", [&] { x.retain_grad(); }},
      {"retains_grad", [&] { x.retains_grad(); }},
      {"is_view", [&] { x.is_view(); }},
      {"_base", [&] { x._base(); }},
      {"name", [&] { x.name(); }},
      {"grad_fn", [&] { x.grad_fn(); }},
      {"register_hook", [&] { x.register_hook([](const Tensor&) {}); }},
      {"remove_hook", [&] { x.remove_hook(0); }},
      {"mutable_grad", [&] { x.mutable_grad(); }},
      {"detach_", [&] { x.detach_(); }},
      {"backward", [&] { x.backward(); }},
      {"_fw_grad", [&] { x._fw_grad(0); }},
  };
  for (const auto& [name, call] : calls) {
    EXPECT_THAT(call, testing::ThrowsMessage<Error>(
                          testing::StartsWith(name + ": autograd is not part of this program")));
  }
}

}  // namespace
}  // namespace at
