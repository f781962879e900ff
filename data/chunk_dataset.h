#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "taper/data/chunk_preloader.h"
#include "taper/data/dataset.h"
#include "taper/data/samplers.h"

namespace torch::data::datasets {

/// Reads a dataset in pieces, such as files. A subclass names its chunks' type as `BatchType`.
template <class SingleExample, class Chunk = std::vector<SingleExample>>
class ChunkDataReader {
 public:
  using ChunkType = Chunk;
  using ExampleType = SingleExample;

  virtual ~ChunkDataReader() = default;

  /// The examples of one chunk. Several preloaders may call it at once.
  virtual ChunkType read_chunk(size_t chunk_index) = 0;

  /// The number of chunks.
  virtual size_t chunk_count() = 0;

  /// Starts an epoch.
  virtual void reset() = 0;
};

/// Batches from chunks that threads read ahead. One sampler orders the chunks, and one the examples
/// in each. It cannot be moved, so a loader takes it from `make_shared_dataset`.
template <class ChunkReader, class ChunkSampler = samplers::RandomSampler,
          class ExampleSampler = samplers::RandomSampler>
class ChunkDataset final
    : public StatefulDataset<ChunkDataset<ChunkReader, ChunkSampler, ExampleSampler>,
                             typename ChunkReader::BatchType, size_t> {
 public:
  using UnwrappedBatchType = typename ChunkReader::BatchType;
  using BatchType = std::optional<UnwrappedBatchType>;
  using BatchRequestType = size_t;
  using ChunkSamplerType = ChunkSampler;
  using ExampleSamplerType = ExampleSampler;

  /// The preloaders call `preprocessing_policy` on the chunks that they have read and joined.
  ChunkDataset(ChunkReader chunk_reader, ChunkSampler chunk_sampler, ExampleSampler example_sampler,
               const ChunkDatasetOptions& options,
               std::function<void(UnwrappedBatchType&)> preprocessing_policy = nullptr)
      : reader_(std::move(chunk_reader)),
        chunk_sampler_(std::move(chunk_sampler)),
        example_sampler_(std::move(example_sampler)),
        preprocess_(std::move(preprocessing_policy)),
        preloader_(options, {[this](bool resumes) { reset_chunks(resumes); },
                             [this](size_t count) { return draw(chunk_sampler_, count); },
                             [this](const Indices& chunks) { return read(chunks); },
                             [this](size_t size) { return order(size); }}) {}

  /// The next batch, whose size must be that of the options. A chunk that could not be read throws
  /// a `WorkerException` in its turn, and the epoch can go on without it.
  BatchType get_batch(size_t batch_size) override {
    UnwrappedBatchType batch;
    const auto take = [&](void* examples, size_t index) {
      batch.emplace_back(std::move((*static_cast<UnwrappedBatchType*>(examples))[index]));
    };
    if (!preloader_.next(batch_size, take)) return std::nullopt;
    return batch;
  }
  BatchType get_batch() { return get_batch(preloader_.batch_size()); }

  void reset() override { preloader_.reset(); }
  std::optional<size_t> size() const override { return std::nullopt; }

  /// Saves its place. After a `load`, the next epoch has the examples that had yet to be taken.
  void save(serialize::OutputArchive& archive) const override {
    if constexpr (serialize::detail::kWritesKeys<const ChunkSampler>) {
      preloader_.save(archive, [&] { archive << chunk_sampler_; });
    } else {
      detail::throw_unsaved("Sampler");
    }
  }
  void load(serialize::InputArchive& archive) override {
    if constexpr (serialize::detail::kReadsKeys<ChunkSampler>) {
      preloader_.load(archive, [&] { archive >> chunk_sampler_; });
    } else {
      detail::throw_unsaved("Sampler");
    }
  }

  /// The sampler of chunks, which the preloaders use during an epoch.
  ChunkSampler& chunk_sampler() { return chunk_sampler_; }

 private:
  using Indices = detail::ChunkPreloader::Indices;

  template <class Sampler>
  static Indices draw(Sampler& sampler, size_t count) {
    const auto request = sampler.next(count);
    return request ? Indices(request->begin(), request->end()) : Indices();
  }

  void reset_chunks(bool resumes) {
    reader_.reset();
    if (!resumes) chunk_sampler_.reset(reader_.chunk_count());
  }

  detail::ChunkPreloader::Chunk read(const Indices& chunks) {
    const auto examples = std::make_shared<UnwrappedBatchType>(reader_.read_chunk(chunks[0]));
    for (size_t i = 1; i < chunks.size(); ++i) {
      for (auto&& example : reader_.read_chunk(chunks[i])) examples->push_back(std::move(example));
    }
    if (preprocess_) preprocess_(*examples);
    return {examples, examples->size()};
  }

  Indices order(size_t size) {
    example_sampler_.reset(size);
    return draw(example_sampler_, size);
  }

  ChunkReader reader_;
  ChunkSampler chunk_sampler_;
  ExampleSampler example_sampler_;
  std::function<void(UnwrappedBatchType&)> preprocess_;
  detail::ChunkPreloader preloader_;  // Last, so that its threads end before the rest.
};

}  // namespace torch::data::datasets
