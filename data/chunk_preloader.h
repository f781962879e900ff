#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <vector>

#include "taper/aten/core/arg.h"
#include "taper/aten/core/function_ref.h"
#include "taper/serialize/serialize.h"

namespace torch::data {
namespace datasets {

/// How a `ChunkDataset` reads ahead and forms batches.
struct ChunkDatasetOptions {
  ChunkDatasetOptions(size_t preloader_count, size_t batch_size, size_t cache_size = 2048,
                      size_t cross_chunk_shuffle_count = 1);

  /// The threads that read chunks.
  TORCH_ARG(size_t, preloader_count);
  /// The number of examples in a batch.
  TORCH_ARG(size_t, batch_size);
  /// Once this many examples are waiting, each thread reads one more chunk and pauses.
  TORCH_ARG(size_t, cache_size);
  /// How many chunks are joined before their examples are sampled.
  TORCH_ARG(size_t, cross_chunk_shuffle_count);
};

}  // namespace datasets

namespace detail {

/// The threads of a `ChunkDataset`. It sees no example types, so programs do not compile it.
///
/// Chunks arrive in their sampler's order, and examples are sampled by the thread that takes them,
/// so neither the number of threads nor their timing changes a seeded program's batches.
class ChunkPreloader {
 public:
  using Indices = std::vector<size_t>;

  struct Chunk {
    std::shared_ptr<void> examples;
    size_t size = 0;
  };

  /// What it calls. Only `read` runs on several threads at once.
  struct Source {
    /// Starts an epoch, or `resumes` one whose sampler of chunks has been loaded.
    std::function<void(bool resumes)> reset;
    /// At most `count` chunks to join, or none at the end of the epoch.
    std::function<Indices(size_t count)> next_chunks;
    std::function<Chunk(const Indices& chunks)> read;
    /// The examples to take from a chunk of `size`.
    std::function<Indices(size_t size)> order;
  };

  ChunkPreloader(const datasets::ChunkDatasetOptions& options, Source source);
  /// Waits only for the reads that are under way.
  ~ChunkPreloader();

  /// Drops what is left of the current epoch and begins another.
  void reset();

  /// Calls `take` for each example of the next batch, and returns whether there were any.
  bool next(size_t batch_size, c10::function_ref<void(void* examples, size_t index)> take);

  /// Saves and loads what has been drawn from the sampler of chunks and not yet taken. Each does
  /// the same to the `sampler` while no thread is using it.
  void save(serialize::OutputArchive& archive, c10::function_ref<void()> sampler) const;
  void load(const serialize::InputArchive& archive, c10::function_ref<void()> sampler);

  size_t batch_size() const { return options_.batch_size(); }

 private:
  struct State;

  datasets::ChunkDatasetOptions options_;
  Source source_;
  std::unique_ptr<State> state_;  // Last, so that its threads end before what they call.
};

}  // namespace detail
}  // namespace torch::data
