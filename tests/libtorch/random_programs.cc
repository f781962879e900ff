#include "taper/tests/libtorch/random_programs.h"

#include <cstdio>
#include <map>

#include "taper/tests/programs/program.h"

namespace samples {
namespace {

using programs::Program;

Record run_program(int seed, Program::Mode mode) {
  return attempt(c10::str("program ", seed),
                 [&](Record& record) { record.observation = Program(seed).observe(mode); });
}

// Returns why it is fine that LibTorch has thrown, or null. Where only Taper gives a gradient,
// //tests/programs checks that against finite differences.
const char* explanation(const Record& ours, const Record& theirs) {
  const auto says = [](const Record& record, const char* phrase) {
    return record.error.find(phrase) != std::string::npos;
  };
  const char* const overwritten = "modified by an inplace";
  if (!ours.error.empty() && !says(ours, overwritten)) return nullptr;
  if (!says(theirs, overwritten)) return nullptr;
  return ours.error.empty() ? "only LibTorch needs an overwritten tensor"
                            : "both need an overwritten tensor";
}

}  // namespace

void record_programs(std::ostream& file, int count) {
  for (int seed = 0; seed < count; ++seed) {
    write(file, run_program(seed, Program::Mode::kForLibTorch));
  }
}

Tally check_programs(std::istream& file, int count) {
  constexpr int kMostReports = 20;
  Tally tally;
  std::map<std::string, int> explained;
  for (int seed = 0; seed < count; ++seed) {
    const Record ours = run_program(seed, Program::Mode::kAsWritten);
    const std::optional<Record> theirs = read(file);
    std::string problem;
    if (!theirs || theirs->name != ours.name) {
      problem = "there is no record of it";
    } else if (ours.error.empty() && theirs->error.empty()) {
      const ScalarType dtype = Program(seed).mixes_dtypes() ? torch::kFloat : torch::kDouble;
      problem = mismatch(ours.observation, theirs->observation, {dtype, /*factor=*/10});
    } else if (const char* reason = explanation(ours, *theirs)) {
      ++explained[reason];
    } else {
      problem = c10::str("Taper '", ours.error, "', LibTorch '", theirs->error, "'");
    }
    if (problem.empty()) {
      ++tally.passed;
    } else if (++tally.failed <= kMostReports) {
      std::printf("FAILED %s: %s\n", ours.name.c_str(), problem.c_str());
    }
  }
  for (const auto& [reason, times] : explained) {
    std::printf("In %d of %d programs, %s\n", times, count, reason.c_str());
  }
  return tally;
}

}  // namespace samples
