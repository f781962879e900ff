// Times every op of the tests' samples, for sweep.py. One source serves Taper and LibTorch.
//
//   sweep plan DTYPE [OP...]   Prints a line for each row and size: its place and shapes.
//   sweep time DTYPE           Reads such lines, and prints each one's microseconds per layout.
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <ctime>
#include <iostream>
#include <map>
#include <set>
#include <sstream>
#include <string>
#include <utility>
#include <vector>

#include "taper/benchmarks/sweep/sizes.h"

namespace samples {
namespace {

// The first rows of an op in a file differ in what matters most, such as the dimension to reduce.
constexpr int kRowsPerFile = 2;

/// The rows with sizes of their own, and then the tests'.
std::vector<const Sample*> all_rows() {
  std::vector<const Sample*> rows;
  for (const Sample& row : sized_rows()) rows.push_back(&row);
  for (const Sample& row : all_samples()) rows.push_back(&row);
  return rows;
}

/// `wanted` if the row takes it, or else the plainest dtype that it does.
ScalarType dtype_for(const Sample& row, ScalarType wanted) {
  const std::vector<Trial> trials = trials_of(row);
  for (ScalarType dtype : {wanted, torch::kFloat, torch::kLong, torch::kComplexFloat}) {
    if (std::ranges::count(trials, dtype, &Trial::dtype) > 0) return dtype;
  }
  return trials.at(0).dtype();
}

using Microseconds = std::chrono::duration<double, std::micro>;

Microseconds processor_time() {
  timespec now{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
  return std::chrono::seconds(now.tv_sec) + std::chrono::nanoseconds(now.tv_nsec);
}

/// The least time of a few calls. A call that is long enough to lose its core goes by the
/// processor's clock, which in a virtual machine can stand still over a short one.
double microseconds_of(c10::function_ref<void()> call) {
  constexpr Microseconds kBudget(2000), kLong(1000);
  Microseconds best = Microseconds::max(), spent(0);
  for (int calls = 0; calls < 3 || spent < kBudget; ++calls) {
    const Microseconds used = processor_time();
    const auto start = std::chrono::steady_clock::now();
    call();
    const Microseconds passed = std::chrono::steady_clock::now() - start;
    const Microseconds took = passed < kLong ? passed : processor_time() - used;
    best = std::min(best, took);
    if (calls > 0) spent += took;
  }
  return best.count();
}

/// The same values as a vector with gaps, as channels-last images, or as transposed matrices.
Tensor strided(const Tensor& tensor) {
  if (tensor.dim() == 0) return tensor;
  if (tensor.dim() == 1) return torch::stack({tensor, tensor}, 1).select(1, 0);
  if (tensor.dim() == 4) return tensor.contiguous(torch::MemoryFormat::ChannelsLast);
  return tensor.mT().contiguous().mT();
}

void time_passes(const Trial& trial, Arguments x, const std::string& label) {
  const auto report = [&](const char* pass, c10::function_ref<void()> call) {
    std::printf("%s %s %.3f\n", label.c_str(), pass, microseconds_of(call));
    std::fflush(stdout);
  };
  report("forward", [&] { trial.call(x); });

  x = trial.tracked(x);
  Tensors inputs, outputs, seeds;
  std::ranges::copy_if(x.inputs, std::back_inserter(inputs), &Tensor::requires_grad);
  for (const Tensor& output : trial.call(x)) {
    if (!output.defined() || !output.requires_grad()) continue;
    outputs.push_back(output);
    seeds.push_back(torch::ones_like(output));
  }
  if (inputs.empty() || outputs.empty()) return;
  report("backward", [&] {
    torch::autograd::grad(outputs, inputs, seeds, /*retain_graph=*/true, false, true);
  });
}

/// Runs `job` in a process of its own, so that it inherits no heap and may crash or hang.
void in_isolation(c10::function_ref<void()> job) {
  constexpr unsigned kSeconds = 30;
  std::fflush(stdout);
  if (fork() != 0) {
    wait(nullptr);
    return;
  }
  alarm(kSeconds);
  try {
    job();
  } catch (const std::exception&) {  // The lines that it did not print show that it failed.
  }
  std::fflush(stdout);
  _exit(0);
}

void plan(ScalarType dtype, const std::vector<std::string>& ops) {
  const std::vector<const Sample*> rows = all_rows();
  std::map<std::pair<std::string, std::string>, int> taken;
  std::set<std::string> sized;
  for (size_t index = 0; index < rows.size(); ++index) {
    const Sample& row = *rows[index];
    const std::string& op = row.ids[0];
    if (!ops.empty() && std::ranges::count(ops, op) == 0) continue;
    const bool is_sized = index < sized_rows().size();
    if (is_sized) {
      sized.insert(op);
    } else if (sized.contains(op) || ++taken[{op, row.location.file_name()}] > kRowsPerFile) {
      continue;
    }
    in_isolation([&] {
      const auto print = [&](size_t size, size_t source, const Case& inputs) {
        std::cout << index << ' ' << op << ' ' << kSizeNames[size] << ' ' << source;
        for (const Input& input : inputs.inputs) {
          std::cout << ' ' << input.sizes().size();
          for (int64_t length : input.sizes()) std::cout << ' ' << length;
        }
        std::cout << std::endl;
      };
      if (!is_sized) return grow(row, dtype_for(row, dtype), print);
      for (size_t size = 0; size < row.cases.size(); ++size) print(size, size, row.cases[size]);
    });
  }
}

void time_plan(ScalarType dtype) {
  const std::vector<const Sample*> rows = all_rows();
  for (std::string line; std::getline(std::cin, line);) {
    std::istringstream words(line);
    size_t index = 0, source = 0;
    std::string op, size, shapes;
    words >> index >> op >> size >> source;
    const Sample& row = *rows.at(index);
    Case inputs = row.cases.at(source);
    for (Input& input : inputs.inputs) {
      size_t rank = 0;
      words >> rank;
      std::vector<int64_t> sizes(rank);
      for (int64_t& length : sizes) words >> length;
      input = input.sized(sizes);
      shapes += c10::str(IntArrayRef(sizes));
    }
    std::erase(shapes, ' ');
    const std::string label = c10::str(op, ' ', index, ' ', size, " :", shapes);
    in_isolation([&] {
      const Trial trial(row, inputs, dtype_for(row, dtype));
      Arguments x = trial.arguments();
      time_passes(trial, x, label + " contiguous");
      if (x.inputs.empty()) return;
      for (size_t i = 0; i < x.inputs.size(); ++i) {
        x[i] = inputs.inputs[i].stays_contiguous() ? x[i].detach() : strided(x[i].detach());
      }
      time_passes(trial, x, label + " strided");
    });
  }
}

}  // namespace
}  // namespace samples

int main(int argc, char** argv) {
  const std::map<std::string, torch::ScalarType> dtypes = {
      {"float32", torch::kFloat}, {"float64", torch::kDouble}, {"bfloat16", torch::kBFloat16}};
  const std::vector<std::string> words(argv + 1, argv + argc);
  torch::set_num_threads(1);
  const torch::ScalarType dtype = dtypes.at(words.at(1));
  if (words[0] == "plan") {
    samples::plan(dtype, {words.begin() + 2, words.end()});
  } else {
    samples::time_plan(dtype);
  }
}
