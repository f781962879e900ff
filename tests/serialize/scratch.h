// Files for a test to write, and ways to look at what comes back from them.
#pragma once

#include <filesystem>
#include <fstream>
#include <sstream>
#include <string>

#include "taper/tests/aten/ops/expectations.h"

namespace scratch {

namespace fs = std::filesystem;
using torch::IValue;
using torch::Tensor;

/// A folder of the running test's own.
inline fs::path folder() {
  const testing::TestInfo& test = *testing::UnitTest::GetInstance()->current_test_info();
  fs::path path = fs::path(testing::TempDir()) / test.test_suite_name() / test.name();
  create_directories(path);
  return path;
}

/// Runs a test once for each format, which it gets by saving to `file`.
struct InEachFormat : testing::TestWithParam<const char*> {
  const std::string file = folder() / GetParam();
};
#define IN_EACH_FORMAT(Suite)          \
  using Suite = scratch::InEachFormat; \
  INSTANTIATE_TEST_SUITE_P(, Suite, testing::Values("saved.pt", "saved.safetensors"))

inline std::string bytes_of(const fs::path& file) {
  return (std::ostringstream() << std::ifstream(file, std::ios::binary).rdbuf()).str();
}

inline void write(const fs::path& file, const std::string& bytes) {
  std::ofstream(file, std::ios::binary) << bytes;
}

inline IValue value_in(const std::string& file) {
  IValue value;
  torch::load(value, file);
  return value;
}

inline IValue value_of(const std::string& bytes) {
  return torch::pickle_load({bytes.begin(), bytes.end()});
}

/// Whether two strided tensors have the same sizes, dtype and bits.
inline testing::AssertionResult identical(const Tensor& a, const Tensor& b) {
  const auto bits = [](const Tensor& tensor) {
    const Tensor plain = tensor.detach().resolve_conj().resolve_neg().contiguous();
    const auto* first = static_cast<const char*>(plain.const_data_ptr());
    return std::string(first, first + plain.nbytes());
  };
  if (a.sizes() == b.sizes() && a.dtype() == b.dtype() && bits(a) == bits(b)) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure()
         << a.toString() << a.sizes() << " differs from " << b.toString() << b.sizes();
}

/// All of a module's parameters and buffers, as one list of numbers.
inline expectations::Doubles numbers_of(const torch::nn::Module& module) {
  expectations::Doubles numbers;
  for (const auto& group : {module.parameters(), module.buffers()}) {
    for (const Tensor& tensor : group) {
      for (const double number : expectations::elements(tensor)) numbers.push_back(number);
    }
  }
  return numbers;
}

}  // namespace scratch
