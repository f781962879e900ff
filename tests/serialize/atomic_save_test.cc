// Whatever happens during a save, the file is the whole old one or the whole new one.
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <csignal>
#include <random>
#include <thread>

#include "taper/tests/serialize/scratch.h"

namespace {

using namespace expectations;
using namespace scratch;

IN_EACH_FORMAT(AtomicSave);

// Too few for an op to use threads, which a forked child does not have.
constexpr int64_t kElements = 2000;

std::vector<Tensor> weights_of(double value) {
  std::vector<Tensor> weights(64);
  for (Tensor& weight : weights) weight = torch::full({kElements}, value);
  return weights;
}

// The one value that fills the file.
double value_throughout(const std::string& file) {
  const Tensor all = torch::stack(value_in(file).toTensorVector());
  EXPECT_EQ(all.sizes(), (Longs{64, kElements}));
  EXPECT_EQ(all.min().item<double>(), all.max().item<double>());
  return all.max().item<double>();
}

int64_t files_in(const fs::path& path) { return std::distance(fs::directory_iterator(path), {}); }

TEST_P(AtomicSave, TwoHundredKillsLeaveAWholeFile) {
  const std::vector<Tensor> ones = weights_of(1), twos = weights_of(2);
  const auto start = std::chrono::steady_clock::now();
  torch::save(ones, file);
  const auto one_save = std::chrono::steady_clock::now() - start;

  std::mt19937 random(0);
  // A kill counts if it leaves a draft, and so came during a save.
  for (int kills = 0; kills < 200; kills += files_in(folder()) == 2 ? 1 : 0) {
    torch::save(ones, file);
    ASSERT_EQ(files_in(folder()), 1);
    const pid_t child = fork();
    ASSERT_GE(child, 0);
    while (child == 0) torch::save(twos, file);
    std::this_thread::sleep_for(one_save * std::uniform_real_distribution(0.0, 2.0)(random));
    kill(child, SIGKILL);
    waitpid(child, nullptr, 0);
    ASSERT_THAT(value_throughout(file), testing::AnyOf(1, 2));
  }
}

TEST_P(AtomicSave, FullDiskLeavesTheOldFileAndNoDraft) {
  torch::save(weights_of(1), file);
  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, SIG_IGN);
  for (const rlim_t room : {uintmax_t{0}, uintmax_t{300'000}, fs::file_size(file) - 1}) {
    const rlimit small{room, usual.rlim_max};
    setrlimit(RLIMIT_FSIZE, &small);
    const std::string error = error_of([&] { torch::save(weights_of(2), file); });
    setrlimit(RLIMIT_FSIZE, &usual);
    EXPECT_EQ(error, "save: " + file + ": writing failed: File too large");
    EXPECT_EQ(value_throughout(file), 1);
    EXPECT_EQ(files_in(folder()), 1);
  }
}

TEST_P(AtomicSave, ThreadsThatSaveAtOnceDoNotMix) {
  torch::save(weights_of(0), file);
  std::vector<std::jthread> savers;
  for (const double value : {1, 2, 3}) {
    savers.emplace_back([&, weights = weights_of(value)] {
      for (int i = 0; i < 10; ++i) torch::save(weights, file);
    });
  }
  for (int i = 0; i < 10; ++i) value_throughout(file);
  savers.clear();
  EXPECT_GT(value_throughout(file), 0);
  EXPECT_EQ(files_in(folder()), 1);
}

TEST_P(AtomicSave, KeepsLinksAndPermissions) {
  const fs::path target = folder() / "target";
  fs::create_symlink("target", file);
  torch::save(weights_of(1), file);
  permissions(target, fs::perms::owner_read | fs::perms::owner_write);
  torch::save(weights_of(2), file);
  EXPECT_TRUE(fs::is_symlink(file));
  EXPECT_EQ(value_throughout(target), 2);
  EXPECT_EQ(status(target).permissions(), fs::perms::owner_read | fs::perms::owner_write);
}

TEST_P(AtomicSave, PipeIsWrittenAndNotReplaced) {
  ASSERT_EQ(mkfifo(file.c_str(), 0600), 0);
  const std::jthread saver([&] { torch::save(weights_of(1), file); });
  EXPECT_EQ(value_throughout(file), 1);
  EXPECT_TRUE(fs::is_fifo(file));
}

TEST(Save, FileWithoutANameIsWrittenInPlace) {
  const int descriptor = memfd_create("weights", 0);
  const std::string path = torch::str("/proc/self/fd/", descriptor);
  torch::save(weights_of(1), path);
  EXPECT_EQ(value_throughout(path), 1);
  close(descriptor);
}

TEST(Save, BadPathsAreNamed) {
  const Tensor x = doubles({1});
  EXPECT_ERROR(torch::save(x, folder() / "absent/x.pt"), "absent does not exist");
  EXPECT_ERROR(torch::save(x, folder()), "Is a directory");
  EXPECT_ERROR(torch::save(x, ""), "a file needs a name");
}

}  // namespace
