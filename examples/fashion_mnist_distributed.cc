// Trains the network of fashion_mnist.cc on several processes, which split each batch among them.
//
//   mpirun -n 2 bazel-bin/examples/fashion_mnist_distributed [--checkpoint run.pt]

#include <torch/distributed.h>

#include <chrono>

#include "fashion_mnist.h"

ABSL_FLAG(std::string, checkpoint, "",
          "A file that all ranks can read. The run is saved to it after each epoch, and resumes "
          "from it if it exists");

namespace fashion_mnist {

void train(const c10::intrusive_ptr<c10d::ProcessGroup>& group, int epochs) {
  const int rank = group->getRank(), ranks = group->getSize();
  const torch::Device device = group->device();
  const size_t batch_size = std::max<size_t>(kBatchSize / ranks, 1);

  // 1. Every rank has the whole dataset, and its sampler gives it an equal share of each shuffle.
  const std::string folder = data_folder(/*is_quiet=*/rank != 0);
  const MNIST train_set(folder);
  const MNIST test_set(folder, MNIST::Mode::kTest);
  torch::data::samplers::DistributedRandomSampler sampler(*train_set.size(), ranks, rank);
  const double share = std::ceil(static_cast<double>(*train_set.size()) / ranks);
  if (rank == 0) {
    std::printf("%zu training images, on %d ranks with %d threads each, through %s\n",
                *train_set.size(), ranks, torch::get_num_threads(),
                group->getBackendName().c_str());
  }

  // 2. The wrapper gives all ranks the weights of rank 0, and has backward average their gradients.
  // So they all take the same steps.
  const uint64_t seed = absl::GetFlag(FLAGS_seed);
  torch::manual_seed(seed);
  nn::Sequential net = make_model();
  net->to(device);
  nn::parallel::DistributedDataParallel model(net, group);
  torch::optim::Adam optimizer(model->parameters(), kLearningRate);

  // 3. For the same reason one rank can save the run, and all can load it.
  int epoch = 0;
  torch::serialize::Checkpoint run;
  run.add("model", model).add("optimizer", optimizer).add("epoch", epoch);
  const std::string file = absl::GetFlag(FLAGS_checkpoint);
  if (std::filesystem::exists(file)) torch::load(run, file);

  while (epoch < epochs) {
    // 4. The ranks shuffle alike, but each has its own dropout.
    sampler.set_epoch(epoch);
    torch::manual_seed(seed + 1 + epoch * ranks + rank);
    const auto loader = torch::data::make_data_loader(batches_of(train_set), sampler, batch_size);

    const auto start = std::chrono::steady_clock::now();
    torch::Tensor loss_sum = torch::zeros({}, device);
    double seen = 0;
    model->train();
    for (const auto& batch : *loader) {
      schedule(optimizer, (epoch + seen / share) / epochs);

      const torch::Tensor images = batch.data.to(device, /*non_blocking=*/true);
      const torch::Tensor labels = batch.target.to(device, /*non_blocking=*/true);
      optimizer.zero_grad();
      const torch::Tensor loss = nn::functional::cross_entropy(model->forward(images), labels);
      loss.backward();
      optimizer.step();

      loss_sum += loss.detach() * images.size(0);
      seen += images.size(0);
    }
    ++epoch;

    // 5. All ranks take part in a collective. Then rank 0 tests and saves, while the others wait
    // for it in their next backward.
    group->allreduce({loss_sum})->wait();
    if (rank != 0) continue;
    const double mean_loss = loss_sum.item<double>() / (seen * ranks);
    const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
    std::printf("epoch %d/%d: loss %.3f, %5.0f images/s, test accuracy %.2f%%\n", epoch, epochs,
                mean_loss, seen * ranks / time.count(), 100 * accuracy(net, test_set, device));
    if (!file.empty()) torch::save(run, file);
  }
}

}  // namespace fashion_mnist

int main(int argc, char** argv) try {
  fashion_mnist::parse_flags(argc, argv);
  const auto group = torch::distributed::init_process_group(absl::GetFlag(FLAGS_device));
  if (const int threads = absl::GetFlag(FLAGS_threads)) torch::set_num_threads(threads);
  fashion_mnist::train(group, absl::GetFlag(FLAGS_epochs));
} catch (const std::exception& error) {
  std::fprintf(stderr, "fashion_mnist_distributed: %s\n", error.what());
  return 1;
}
