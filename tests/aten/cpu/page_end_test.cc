#include <sys/mman.h>
#include <torch/torch.h>
#include <unistd.h>

#include "taper/tests/aten/cpu/instruction_sets.h"

namespace at::cpu {
namespace {

TEST(VectorTails, TouchNothingPastTheLastElement) {
  const size_t page = sysconf(_SC_PAGESIZE);
  auto* pages = static_cast<char*>(
      mmap(nullptr, 2 * page, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
  ASSERT_EQ(mprotect(pages + page, page, PROT_NONE), 0);
  for_each_instruction_set([&] {
    for (const ScalarType dtype : {kFloat, kDouble, kLong, kByte}) {
      for (int64_t count = 1; count < 20; ++count) {
        const Tensor x = from_blob(pages + page - count * elementSize(dtype), {count}, dtype);
        EXPECT_EQ(x.fill_(1).add_(x).abs().sum().item<int64_t>(), 2 * count);
        EXPECT_EQ(x.sum().item<int64_t>(), count * x.max().item<int64_t>());
      }
    }
  });
  munmap(pages, 2 * page);
}

}  // namespace
}  // namespace at::cpu
