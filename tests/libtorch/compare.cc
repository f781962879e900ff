// One program, built against each library. LibTorch's build records what every sample gives, and
// Taper's build checks itself against that file.
//
//   compare record FILE
//   compare check FILE
#include <algorithm>
#include <cstdio>
#include <exception>
#include <fstream>
#include <map>
#include <string>
#include <string_view>

#include "taper/tests/libtorch/record.h"

namespace samples {
namespace {

// Large results keep evenly spaced elements, counted from the end so as to include the vector tail.
void thin(std::vector<Snapshot>& snapshots) {
  constexpr int64_t kMostValues = 1024;
  for (Snapshot& snapshot : snapshots) {
    const int64_t count = std::ssize(snapshot.values);
    if (count <= kMostValues) continue;
    std::vector<double> kept;
    const int64_t odd_step = (count / kMostValues) | 1;
    for (int64_t i = count - 1; i >= 0; i -= odd_step) kept.push_back(snapshot.values[i]);
    snapshot.values = std::move(kept);
  }
}

Record run(const std::string& name, const Trial& trial) {
  Record record{.name = name, .observation = {}, .error = {}};
  try {
    record.observation =
        trial.skips(kLibTorchGradients) ? trial.observe(trial.arguments()) : trial.observe();
  } catch (const std::exception& error) {
    const std::string_view message = error.what();
    record.error = "threw: " + std::string(message.substr(0, message.find('\n')));
  }
  thin(record.observation.outputs);
  thin(record.observation.gradients);
  return record;
}

// Rows that a loop adds share a description, so they are numbered.
std::map<std::string, Trial> trials_by_name() {
  std::map<std::string, Trial> trials;
  std::map<std::string, int> seen;
  for (const Sample& sample : all_samples()) {
    for (const Trial& trial : trials_of(sample)) {
      if (trial.skips(kLibTorch)) continue;
      const std::string name = trial.description();
      const int count = ++seen[name];
      trials.emplace(count == 1 ? name : c10::str(name, " (row ", count, ")"), trial);
    }
  }
  return trials;
}

int record_all(const char* path) {
  std::ofstream file(path, std::ios::binary);
  for (const auto& [name, trial] : trials_by_name()) {
    write(file, run(name, trial));
    // If LibTorch crashes, the first trial that the file lacks is the cause.
    file.flush();
  }
  if (!file) std::fprintf(stderr, "compare: cannot write %s\n", path);
  return file ? 0 : 1;
}

// LibTorch lacks kernels for many narrow dtypes, but any op that it has takes one of these.
bool must_be_comparable(const Trial& trial) {
  const bool has_floats = (trial.sample().dtype_set & kFullPrecision) != 0;
  return trial.dtype() == torch::kDouble || trial.dtype() == torch::kFloat ||
         (trial.dtype() == torch::kLong && !has_floats);
}

std::string disagreement(const Trial& trial, const Record& expected) {
  if (!expected.error.empty()) return "LibTorch " + expected.error;
  const Record actual = run(expected.name, trial);
  if (!actual.error.empty()) return "Taper " + actual.error;
  return mismatch(actual.observation, expected.observation, trial.tolerance());
}

int check_all(const char* path) {
  constexpr int kMostReportsPerRow = 3;
  std::ifstream file(path, std::ios::binary);
  std::map<const Sample*, int> reports;
  int passed = 0, failed = 0, unsupported = 0;
  for (const auto& [name, trial] : trials_by_name()) {
    const std::optional<Record> expected = read(file);
    if (!expected || expected->name != name) {
      std::printf("FAILED %s: %s has no record of it\n", name.c_str(), path);
      ++failed;
      break;
    }
    if (!expected->error.empty() && !must_be_comparable(trial)) {
      ++unsupported;
    } else if (const std::string text = disagreement(trial, *expected); text.empty()) {
      ++passed;
    } else {
      ++failed;
      if (++reports[&trial.sample()] > kMostReportsPerRow) continue;
      std::printf("FAILED %s: %s\n", name.c_str(), text.c_str());
      std::fflush(stdout);
    }
  }
  std::printf("%d not compared, since LibTorch refuses the dtype\n", unsupported);
  std::printf("%d passed, %d failed\n", passed, failed);
  return failed == 0 && passed > 0 ? 0 : 1;
}

}  // namespace
}  // namespace samples

int main(int argc, char** argv) {
  const std::string_view mode = argc == 3 ? argv[1] : "";
  torch::set_num_threads(1);
  if (mode == "record") return samples::record_all(argv[2]);
  if (mode == "check") return samples::check_all(argv[2]);
  std::fprintf(stderr, "usage: compare record|check FILE\n");
  return 2;
}
