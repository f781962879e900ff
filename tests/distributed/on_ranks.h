// These tests run on every rank of a job at once. They never return early on one rank alone.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <torch/distributed.h>
#include <torch/torch.h>

#include <chrono>
#include <cstdlib>
#include <functional>
#include <string>

namespace taper_test {

using torch::Tensor;

/// Gives each test a group of its own, on the device that TAPER_TEST_DEVICE names.
class OnRanks : public testing::Test {
 protected:
  static torch::Device chosen_device() {
    const char* const name = std::getenv("TAPER_TEST_DEVICE");
    return torch::Device(name ? name : "cpu");
  }

  /// Numbers that depend only on the arguments, and so are the same on all ranks.
  Tensor numbers(torch::IntArrayRef sizes, uint64_t seed) const {
    return torch::randn(sizes, at::detail::createCPUGenerator(seed)).to(device);
  }

  c10d::Handle<c10d::ProcessGroup> group =
      torch::distributed::init_process_group(chosen_device(), std::chrono::minutes(3));
  const int rank = group->getRank();
  const int size = group->getSize();
  const int last = size - 1;
  const torch::Device device = group->device();
};

inline testing::AssertionResult is_near(const Tensor& got, const Tensor& wanted,
                                        double tolerance = 1e-5) {
  if (!got.defined() || !wanted.defined()) {
    return testing::AssertionResult(got.defined() == wanted.defined()) << "only one is defined";
  }
  const auto plain = [](const Tensor& t) { return t.cpu().to_dense().to(torch::kComplexDouble); };
  if (got.sizes() == wanted.sizes() && got.dtype() == wanted.dtype() &&
      got.layout() == wanted.layout() &&
      (plain(got) - plain(wanted)).abs().le(tolerance).all().item<bool>()) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure() << torch::str("got\n", got, "\nbut wanted\n", wanted);
}

/// What `action` throws, or an empty string.
inline std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const std::exception& error) {
    return error.what();
  }
  return "";
}

}  // namespace taper_test
