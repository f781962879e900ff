// One program, built against each library. LibTorch's build records what every sample gives, and
// as many random programs as asked for. Taper's build checks itself against that file.
//
//   compare record FILE PROGRAMS
//   compare check FILE PROGRAMS
#include <ATen/autocast_mode.h>

#include <algorithm>
#include <cstdio>
#include <fstream>
#include <iterator>
#include <map>
#include <sstream>
#include <string>
#include <string_view>

#include "taper/tests/libtorch/random_programs.h"
#include "taper/tests/libtorch/record.h"

namespace samples {
namespace {

// Large results keep evenly spaced elements, counted from the end so as to include the vector tail.
void thin(std::vector<Snapshot>& snapshots) {
  constexpr int64_t kMostValues = 1024;
  for (Snapshot& snapshot : snapshots) {
    const auto width = static_cast<int64_t>(snapshot.width());
    const int64_t count = std::ssize(snapshot.values) / width;
    if (count <= kMostValues) continue;
    std::vector<double> kept;
    const int64_t odd_step = (count / kMostValues) | 1;
    for (int64_t i = count - 1; i >= 0; i -= odd_step) {
      std::copy_n(snapshot.values.begin() + i * width, width, std::back_inserter(kept));
    }
    snapshot.values = std::move(kept);
  }
}

// LibTorch makes these from other ops for some arguments, and its last node is then a reshape or
// the like. Taper's is that of the op which does the work.
bool is_decomposed_otherwise(const std::string& id) {
  constexpr std::string_view kIds[] = {"adaptive_avg_pool2d",
                                       "chunk",
                                       "conj_physical",
                                       "cross_entropy_loss",
                                       "dropout",
                                       "linear",
                                       "matmul",
                                       "movedim",
                                       "nll_loss_nd",
                                       "pad",
                                       "repeat_interleave",
                                       "sum_to_size"};
  return std::ranges::count(kIds, id) > 0;
}

std::string node_names(const Trial& trial) {
  if (trial.dtype() != torch::kDouble || trial.skips(kLibTorchGradients | kNodeNames) ||
      std::ranges::any_of(trial.sample().ids, is_decomposed_otherwise)) {
    return "";
  }
  Arguments x = trial.tracked(trial.arguments());
  std::string names;
  for (const Tensor& output : trial.call(x)) {
    const bool has_node = output.defined() && output.grad_fn();
    names += (names.empty() ? "" : ", ") + (has_node ? output.grad_fn()->name() : "none");
  }
  return names;
}

// A line for each of: float inputs, a BFloat16 one before floats, and BFloat16 ones. It is empty
// where the op throws.
std::string dtypes_under_autocast(const Trial& trial) {
  if (trial.dtype() != torch::kFloat || trial.is_large() || trial.skips(kAutocast)) return "";
  std::string lines;
  for (const size_t lowered : {size_t{0}, size_t{1}, SIZE_MAX}) {
    Arguments x = trial.arguments();
    for (size_t i = 0; i < std::min(lowered, x.inputs.size()); ++i) {
      // LibTorch returns from some ops before it has looked at the dtypes.
      if (x[i].numel() == 0) return "";
      const bool is_float = x[i].scalar_type() == torch::kFloat && x[i].layout() == torch::kStrided;
      if (is_float) x[i] = x[i].to(torch::kBFloat16);
    }
    at::autocast::set_autocast_enabled(torch::kCPU, true);
    attempt("", [&](Record&) {
      for (const Tensor& output : trial.call(x)) {
        lines += output.defined() ? c10::str(output.scalar_type(), ' ') : "";
      }
    });
    at::autocast::set_autocast_enabled(torch::kCPU, false);
    at::autocast::clear_cache();
    lines += '\n';
  }
  return lines;
}

// Taper may take what LibTorch refuses.
std::string cast_mismatch(const std::string& actual, const std::string& expected) {
  std::istringstream ours(actual), theirs(expected);
  std::string own, other;
  for (int i = 0; std::getline(ours, own) && std::getline(theirs, other); ++i) {
    if (other.empty() || own == other) continue;
    return c10::str("autocast, with inputs ", i, ", gives '", own, "', expected '", other, "'");
  }
  return "";
}

Record run(const std::string& name, const Trial& trial) {
  return attempt(name, [&](Record& record) {
    record.observation =
        trial.skips(kLibTorchGradients) ? trial.observe(trial.arguments()) : trial.observe();
    record.nodes = node_names(trial);
    record.casts = dtypes_under_autocast(trial);
    thin(record.observation.outputs);
    thin(record.observation.gradients);
  });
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

int record_all(const char* path, int programs) {
  std::ofstream file(path, std::ios::binary);
  record_programs(file, programs);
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
         c10::isComplexType(trial.dtype()) || (trial.dtype() == torch::kLong && !has_floats);
}

std::string disagreement(const Trial& trial, const Record& expected) {
  if (!expected.error.empty()) return "LibTorch " + expected.error;
  const Record actual = run(expected.name, trial);
  if (!actual.error.empty()) return "Taper " + actual.error;
  if (actual.nodes != expected.nodes) {
    return "the nodes are " + actual.nodes + ", expected " + expected.nodes;
  }
  if (std::string text = cast_mismatch(actual.casts, expected.casts); !text.empty()) return text;
  return mismatch(actual.observation, expected.observation, trial.tolerance());
}

int check_all(const char* path, int programs) {
  constexpr int kMostReportsPerRow = 3;
  std::ifstream file(path, std::ios::binary);
  std::map<const Sample*, int> reports;
  auto [passed, failed] = check_programs(file, programs);
  int unsupported = 0;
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
  const std::string_view mode = argc == 4 ? argv[1] : "";
  torch::set_num_threads(1);
  if (mode == "record") return samples::record_all(argv[2], std::stoi(argv[3]));
  if (mode == "check") return samples::check_all(argv[2], std::stoi(argv[3]));
  std::fprintf(stderr, "usage: compare record|check FILE PROGRAMS\n");
  return 2;
}
