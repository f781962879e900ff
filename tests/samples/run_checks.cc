// Registers one test for each op and check, named like `mm.GradientMatchesFiniteDifferences`.
// `--gtest_filter='mm.*'` runs one op; rows with several ids are named like `add/add_scalar`.
#include <gtest/gtest.h>

#include <exception>
#include <map>
#include <string>
#include <vector>

#include "taper/tests/samples/checks.h"

namespace samples {
namespace {

using Check = std::string (*)(const Trial&);

struct NamedCheck {
  const char* name;
  Check check;
};

constexpr NamedCheck kChecks[] = {
    {"LeavesInputsUnchanged", check_inputs_unchanged},
    {"GradientMatchesFiniteDifferences", check_first_order},
    {"SecondGradientMatchesFiniteDifferences", check_second_order},
    {"ThirdGradientMatchesFiniteDifferences", check_third_order},
    {"CreateGraphGivesTheSameGradient", check_create_graph},
    {"ForwardModeMatchesBackward", check_forward_mode},
    {"MixedModesMatchDoubleBackward", check_mixed_modes},
    {"OverwrittenOperandIsNoticed", check_overwritten_operands},
    {"BackwardFreesWhatWasSaved", check_release},
    {"InplaceOnViewReachesBase", check_inplace_on_view},
    {"ForbiddenTargetsAreRefused", check_forbidden_targets},
    {"WritesBumpTheVersion", check_versions},
    {"AliasedTargetsActAsCopies", check_aliased_targets},
    {"MethodMatchesFunction", check_method},
    {"InplaceMatchesFunction", check_inplace},
    {"OutMatchesFunction", check_out},
    {"StridedMatchesContiguous", check_layouts},
    {"LowerPrecisionMatchesDouble", check_precision},
    {"InstructionSetsAgree", check_instruction_sets},
    {"ThreadCountsAgree", check_threads},
};

class SampleTest : public testing::Test {
 public:
  SampleTest(const std::vector<Trial>& trials, Check check) : trials_(trials), check_(check) {}

  void TestBody() override {
    constexpr int kMostReports = 3;
    int reports = 0;
    for (const Trial& trial : trials_) {
      const std::string problem = run(trial);
      if (problem.empty()) continue;
      ADD_FAILURE() << trial.description() << ": " << problem;
      if (++reports == kMostReports) return;
    }
  }

 private:
  std::string run(const Trial& trial) const {
    try {
      return check_(trial);
    } catch (const std::exception& error) {
      return std::string("threw: ") + error.what();
    }
  }

  const std::vector<Trial>& trials_;
  Check check_;
};

std::map<std::string, std::vector<Trial>> trials_by_suite() {
  std::map<std::string, std::vector<Trial>> suites;
  for (const Sample& sample : all_samples()) {
    std::string name;
    for (const std::string& id : sample.ids) name += (name.empty() ? "" : "/") + id;
    for (const Trial& trial : trials_of(sample)) suites[name].push_back(trial);
  }
  return suites;
}

}  // namespace
}  // namespace samples

int main(int argc, char** argv) {
  testing::InitGoogleTest(&argc, argv);
  // Only the check of thread counts uses more, so the suite stays quick on a busy machine.
  torch::set_num_threads(1);
  const auto suites = samples::trials_by_suite();
  for (const auto& [suite, trials] : suites) {
    for (const auto& [name, check] : samples::kChecks) {
      testing::RegisterTest(suite.c_str(), name, nullptr, nullptr, __FILE__, __LINE__,
                            [&] { return new samples::SampleTest(trials, check); });
    }
  }
  return RUN_ALL_TESTS();
}
