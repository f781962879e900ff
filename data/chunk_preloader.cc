#include "taper/data/chunk_preloader.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <exception>
#include <mutex>
#include <optional>
#include <ranges>
#include <stop_token>
#include <thread>
#include <utility>

#include "taper/aten/core/error.h"
#include "taper/data/prefetcher.h"

namespace torch::data {
namespace {

using datasets::ChunkDatasetOptions;
using Chunk = detail::ChunkPreloader::Chunk;
using Indices = detail::ChunkPreloader::Indices;
using Source = detail::ChunkPreloader::Source;

void check(const ChunkDatasetOptions& options) {
  TORCH_CHECK_VALUE(
      options.preloader_count() > 0 && options.preloader_count() <= detail::kMaxWorkers,
      "ChunkDataset: Preloader count is ", options.preloader_count(), " but must be from 1 to ",
      detail::kMaxWorkers);
  TORCH_CHECK_VALUE(options.batch_size() > 0,
                    "ChunkDataset: Batch size is 0 but must be at least 1");
  TORCH_CHECK_VALUE(options.cache_size() > 0,
                    "ChunkDataset: Cache size is 0 but must be at least 1");
  TORCH_CHECK_VALUE(options.cache_size() >= options.batch_size(),
                    "ChunkDataset: Cache size is less than batch size (", options.cache_size(),
                    " and ", options.batch_size(), "); raise cache_size to hold a batch");
  TORCH_CHECK_VALUE(options.cross_chunk_shuffle_count() > 0,
                    "ChunkDataset: cross_chunk_shuffle_count needs to be greater than 0");
}

// Chunks that have been drawn from their sampler, and once they are open, their examples to take.
struct Claim {
  Indices chunks;
  std::optional<Indices> order{};
};

// The chunks of one epoch, which threads read at once and then queue in turn.
class ChunkQueue {
 public:
  // It begins with `claims`, and then asks the sampler.
  ChunkQueue(const ChunkDatasetOptions& options, const Source& source, std::deque<Claim> claims)
      : options_(options), source_(source), claims_(std::move(claims)) {
    for (size_t i = 0; i < options.preloader_count(); ++i) {
      threads_.emplace_back([this](const std::stop_token& stop) { work(stop); });
    }
  }

  // Joining stops one thread at a time, and the others would begin more reads meanwhile.
  ~ChunkQueue() {
    for (std::jthread& thread : threads_) thread.request_stop();
  }

  // Waits for the next chunk, or the end of the epoch. Throws what reading that chunk threw.
  std::optional<std::pair<Chunk, Claim>> pop() {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return !ready_.empty() || (exhausted_ && queued_ == claimed_); });
    if (ready_.empty()) return std::nullopt;
    Result result = std::move(ready_.front());
    ready_.pop_front();
    Claim claim = std::move(claims_.front());
    claims_.pop_front();
    ++popped_;
    cached_ -= result.weight();
    changed_.notify_all();
    if (result.error) throw WorkerException(result.error);
    return std::pair(std::move(result.chunk), std::move(claim));
  }

  // The claims that have yet to be popped, as they are while `action` runs.
  std::deque<Claim> claims_during(c10::function_ref<void()> action) {
    const std::lock_guard lock(mutex_);
    action();
    return claims_;
  }

  // Unless `action` throws, no thread uses the sampler again.
  void stop_after(c10::function_ref<void()> action) {
    const std::lock_guard lock(mutex_);
    action();
    exhausted_ = true;
  }

 private:
  struct Result {
    // Failed and empty chunks count too, or an endless sampler could pile them up.
    size_t weight() const { return std::max<size_t>(chunk.size, 1); }

    Chunk chunk;
    std::exception_ptr error;
  };

  void work(const std::stop_token& stop) {
    std::unique_lock lock(mutex_);
    while (!exhausted_ && !stop.stop_requested()) {
      Result result;
      if (claimed_ == popped_ + claims_.size()) {
        Claim& claim = claims_.emplace_back();
        try {
          claim.chunks = source_.next_chunks(options_.cross_chunk_shuffle_count());
        } catch (...) {
          result.error = std::current_exception();
        }
      }
      const Indices chunks = claims_[claimed_ - popped_].chunks;
      // The end of the epoch takes a turn like any chunk, with no examples or the sampler's error.
      exhausted_ = chunks.empty();
      const size_t turn = claimed_++;

      lock.unlock();
      try {
        if (!chunks.empty()) result.chunk = source_.read(chunks);
      } catch (...) {
        result.error = std::current_exception();
      }
      lock.lock();

      const auto may_queue = [&] { return queued_ == turn && cached_ < options_.cache_size(); };
      if (!changed_.wait(lock, stop, may_queue)) return;
      cached_ += result.weight();
      ready_.push_back(std::move(result));
      ++queued_;
      changed_.notify_all();
    }
  }

  const ChunkDatasetOptions& options_;
  const Source& source_;
  std::deque<Claim> claims_;
  std::mutex mutex_;
  std::condition_variable_any changed_;
  std::deque<Result> ready_;
  size_t cached_ = 0;
  size_t claimed_ = 0;
  size_t queued_ = 0;
  size_t popped_ = 0;
  bool exhausted_ = false;
  std::vector<std::jthread> threads_;  // Last, so that they end before the rest.
};

// Examples are moved out of their chunk, so none can be taken twice.
void check_order(const Indices& order, size_t size) {
  std::vector<bool> is_taken(size);
  for (size_t index : order) {
    TORCH_CHECK_INDEX(index < size && !is_taken[index], "ChunkDataset: the example sampler gave ",
                      index, " for a chunk of ", size,
                      " examples, but must give indices below that, each at most once");
    is_taken[index] = true;
  }
}

}  // namespace

ChunkDatasetOptions::ChunkDatasetOptions(size_t preloader_count, size_t batch_size,
                                         size_t cache_size, size_t cross_chunk_shuffle_count)
    : preloader_count_(preloader_count),
      batch_size_(batch_size),
      cache_size_(cache_size),
      cross_chunk_shuffle_count_(cross_chunk_shuffle_count) {
  check(*this);
}

namespace detail {

struct ChunkPreloader::State {
  struct OpenChunk {
    std::shared_ptr<void> examples;
    Indices chunks, order;
    size_t taken = 0;
  };

  std::mutex mutex;  // A loader's workers take turns, so that only the last batch is short.
  std::deque<OpenChunk> open;
  size_t available = 0;
  bool is_in_epoch = false;
  std::optional<std::deque<Claim>> loaded;  // Waits for the `reset` that resumes its epoch.
  std::optional<ChunkQueue> queue;

  void end_epoch() {
    queue.reset();
    open.clear();
    available = 0;
    is_in_epoch = false;
  }
};

ChunkPreloader::ChunkPreloader(const ChunkDatasetOptions& options, Source source)
    : options_(options), source_(std::move(source)), state_(std::make_unique<State>()) {
  check(options);
}

ChunkPreloader::~ChunkPreloader() = default;

void ChunkPreloader::reset() {
  const std::lock_guard lock(state_->mutex);
  state_->end_epoch();
  source_.reset(state_->loaded.has_value());
  state_->queue.emplace(options_, source_,
                        std::exchange(state_->loaded, {}).value_or(std::deque<Claim>()));
  state_->is_in_epoch = true;
}

void ChunkPreloader::save(serialize::OutputArchive& archive,
                          c10::function_ref<void()> sampler) const {
  const std::lock_guard lock(state_->mutex);
  std::deque<Claim> claims = state_->loaded.value_or(std::deque<Claim>());
  state_->queue ? void(claims = state_->queue->claims_during(sampler)) : sampler();
  for (const State::OpenChunk& open : std::views::reverse(state_->open)) {
    claims.push_front({open.chunks, Indices(open.order.begin() + open.taken, open.order.end())});
  }
  std::vector<Indices> chunks;
  std::vector<std::optional<Indices>> orders;
  for (const Claim& claim : claims) {
    if (claim.chunks.empty()) continue;
    chunks.push_back(claim.chunks);
    orders.push_back(claim.order);
  }
  archive.write("is_in_epoch", state_->is_in_epoch || state_->loaded.has_value());
  archive.write("pending_chunks", chunks);
  archive.write("pending_examples", orders);
}

void ChunkPreloader::load(const serialize::InputArchive& archive,
                          c10::function_ref<void()> sampler) {
  // LibTorch saves only the sampler.
  std::optional<std::deque<Claim>> claims(std::in_place);
  if (archive.contains("is_in_epoch")) {
    const auto chunks = archive.get<std::vector<Indices>>("pending_chunks");
    const auto orders = archive.get<std::vector<std::optional<Indices>>>("pending_examples");
    if (orders.size() != chunks.size()) archive.fail("pending_examples", "has the wrong length");
    for (size_t i = 0; i < chunks.size(); ++i) claims->push_back({chunks[i], orders[i]});
    if (!archive.get<bool>("is_in_epoch")) claims.reset();
  }
  const std::lock_guard lock(state_->mutex);
  state_->queue ? state_->queue->stop_after(sampler) : sampler();
  state_->end_epoch();
  state_->loaded = std::move(claims);
}

bool ChunkPreloader::next(size_t batch_size, c10::function_ref<void(void*, size_t)> take) {
  auto& [mutex, open, available, is_in_epoch, loaded, queue] = *state_;
  const std::lock_guard lock(mutex);
  TORCH_CHECK(queue, "ChunkDataset: Dataset needs to call reset() before calling get_batch()");
  TORCH_CHECK(batch_size == options_.batch_size(),
              "ChunkDataset: The requested batch size does not match with the initialized batch "
              "size (",
              batch_size, " and ", options_.batch_size(), "); give the loader the same one");

  // Nothing is taken until the batch is certain, so a chunk that fails loses no other's examples.
  while (available < batch_size) {
    auto popped = queue->pop();
    if (!popped) break;
    auto& [chunk, claim] = *popped;
    if (chunk.size == 0) continue;
    Indices order = claim.order ? std::move(*claim.order) : source_.order(chunk.size);
    check_order(order, chunk.size);
    if (order.empty()) continue;
    available += order.size();
    open.push_back({std::move(chunk.examples), std::move(claim.chunks), std::move(order)});
  }

  const size_t count = std::min(batch_size, available);
  for (size_t i = 0; i < count; ++i) {
    auto& [examples, chunks, order, taken] = open.front();
    take(examples.get(), order[taken]);
    --available;
    if (++taken == order.size()) open.pop_front();
  }
  is_in_epoch = count > 0;
  return is_in_epoch;
}

}  // namespace detail
}  // namespace torch::data
