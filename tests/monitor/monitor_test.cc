// tests/exchange reads the writer's files with TensorBoard itself.
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <thread>

#include "taper/tests/aten/ops/expectations.h"

namespace {

using namespace expectations;
using testing::HasSubstr;
using torch::monitor::ProgressBar;
using torch::monitor::SummaryWriter;

void run_job() {
  ProgressBar bar("job\x1b[2J", 1000);
  for (int i = 0; i < 1000; ++i) bar.advance(1, torch::str("item ", i));
}

std::string printed_on_a_terminal() {
  const int screen = posix_openpt(O_RDWR | O_NOCTTY);
  EXPECT_TRUE(grantpt(screen) == 0 && unlockpt(screen) == 0);
  std::cout.flush();
  const int terminal = open(ptsname(screen), O_WRONLY | O_NOCTTY), usual = dup(STDOUT_FILENO);
  dup2(terminal, STDOUT_FILENO);
  run_job();
  std::cout.flush();
  dup2(usual, STDOUT_FILENO);
  close(usual);
  close(terminal);

  std::string printed;
  std::array<char, 256> piece{};
  for (ssize_t got = 0; (got = read(screen, piece.data(), piece.size())) > 0;) {
    printed.append(piece.data(), got);
  }
  close(screen);
  return printed;
}

// Each record is a length, a checksum, that many bytes and another checksum.
int records_in(const std::string& file) {
  std::ifstream stream(file, std::ios::binary);
  int count = 0;
  for (int64_t length = 0; stream.read(reinterpret_cast<char*>(&length), 8); ++count) {
    EXPECT_EQ(stream.ignore(length + 8).gcount(), length + 8);
  }
  return count;
}

TEST(ProgressBar, IsQuietWithoutATerminal) {
  testing::internal::CaptureStdout();
  run_job();
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "");
}

TEST(ProgressBar, EndsItsLineOnATerminalAndPassesOnNoControls) {
  const std::string printed = printed_on_a_terminal();
  EXPECT_THAT(printed, HasSubstr("job [2J"));
  EXPECT_THAT(printed, HasSubstr("item 999"));
  EXPECT_EQ(std::ranges::count(printed, '\n'), 1);
}

TEST(ProgressBar, CountsUpToItsTotal) {
  ProgressBar bar("job", 4);
  bar.advance();
  EXPECT_EQ(bar.fraction(), 0.25);
  bar.advance(INT64_MAX);
  EXPECT_EQ(bar.fraction(), 1);
  EXPECT_EQ(ProgressBar("nothing", 0).fraction(), 1);
  EXPECT_ERROR(bar.advance(-1), "must not be negative");
}

TEST(SummaryWriter, ThreadsWriteWholeRecordsThatNeedNoFlush) {
  const SummaryWriter log(testing::TempDir() + "/threads/run");
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      for (int step = 0; step < 100; ++step) log.add_scalar("loss", 0.5, step);
    });
  }
  threads.clear();
  EXPECT_EQ(records_in(log.path()), 1 + 400);
  EXPECT_NE(SummaryWriter(testing::TempDir() + "/threads/run").path(), log.path());
}

TEST(SummaryWriter, BadValuesWriteNothing) {
  const SummaryWriter log(testing::TempDir() + "/bad");
  EXPECT_ERROR(log.add_scalar("", 1, 0), "must be UTF-8 and not empty");
  EXPECT_ERROR(log.add_scalar("\xff", 1, 0), "must be UTF-8");
  EXPECT_ERROR(log.add_scalar("loss", counting({2}), 0), "use add_histogram");
  EXPECT_ERROR(log.add_histogram("w", counting({2}), 0, 0), "bins is 0");
  EXPECT_ERROR(log.add_image("x", counting({28, 28, 3}), 0), "1 to 4 channels");
  log.add_histogram("w", doubles({NAN}), 0);
  EXPECT_EQ(records_in(log.path()), 1);
  EXPECT_ERROR(SummaryWriter(log.path() + "/below"), "cannot make the folder");
}

}  // namespace
