#include <torch/distributed.h>
#include <torch/torch.h>

// Succeeds only as a job of two ranks.
int main() {
  const auto group = c10d::ProcessGroupMPI::createProcessGroupMPI();
  const torch::Tensor total = torch::tensor(group->getRank() + 1);
  group->allreduce({total})->wait();
  return total.item<int>() == 3 ? 0 : 1;
}
