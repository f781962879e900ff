#include "taper/data/prefetcher.h"

#include <algorithm>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <stop_token>
#include <thread>
#include <utility>
#include <vector>

#include "taper/aten/core/error.h"

namespace torch::data {
namespace {

std::string describe(const std::exception_ptr& error) {
  if (!error) return "none";
  try {
    std::rethrow_exception(error);
  } catch (const std::exception& exception) {
    return exception.what();
  } catch (...) {
    return "none, as it is not a std::exception";
  }
}

}  // namespace

WorkerException::WorkerException(std::exception_ptr original)
    : original_exception(std::move(original)),
      message("Caught exception in DataLoader worker thread. Original message: " +
              describe(original_exception)) {}

namespace detail {

class Prefetcher::Workers {
 public:
  using Timeout = std::optional<std::chrono::milliseconds>;

  struct Task {
    Job job;
    Batch batch;
    std::exception_ptr error;
    bool done = false;
  };

  explicit Workers(size_t count) {
    for (size_t worker = 0; worker < count; ++worker) {
      threads_.emplace_back([this, worker](const std::stop_token& stop) { work(stop, worker); });
    }
  }

  ~Workers() { abandon_all(); }

  void submit(Job job) {
    const auto task = std::make_shared<Task>();
    task->job = std::move(job);
    const std::lock_guard lock(mutex_);
    unstarted_.push_back(task);
    wanted_.push_back(task);
    submitted_.notify_one();
  }

  // A task that is running completes unseen.
  void abandon_all() {
    const std::lock_guard lock(mutex_);
    unstarted_.clear();
    wanted_.clear();
  }

  // Waits for the oldest task, or for any. One must have been submitted. Null means time ran out.
  std::shared_ptr<Task> take(bool oldest, Timeout timeout) {
    std::unique_lock lock(mutex_);
    const auto last = oldest ? wanted_.begin() + 1 : wanted_.end();
    auto found = last;
    const auto ready = [&] {
      found = std::find_if(wanted_.begin(), last, [](const auto& task) { return task->done; });
      return found != last;
    };
    if (!wait(lock, timeout, ready)) return nullptr;
    std::shared_ptr<Task> task = std::move(*found);
    wanted_.erase(found);
    return task;
  }

  const std::deque<std::shared_ptr<Task>>& wanted() const { return wanted_; }

  // Waits for the tasks that are running. False means time ran out.
  bool wait_until_idle(Timeout timeout) {
    std::unique_lock lock(mutex_);
    return wait(lock, timeout, [this] { return running_ == 0; });
  }

 private:
  template <class Ready>
  bool wait(std::unique_lock<std::mutex>& lock, Timeout timeout, const Ready& ready) {
    // The clock counts nanoseconds, in which a wait of centuries overflows.
    if (timeout && *timeout <= std::chrono::years(100)) {
      return finished_.wait_for(lock, *timeout, ready);
    }
    finished_.wait(lock, ready);
    return true;
  }

  void work(const std::stop_token& stop, size_t worker) {
    std::unique_lock lock(mutex_);
    while (submitted_.wait(lock, stop, [this] { return !unstarted_.empty(); })) {
      const std::shared_ptr<Task> task = std::move(unstarted_.front());
      unstarted_.pop_front();
      ++running_;
      lock.unlock();
      try {
        task->batch = task->job.load(worker);
      } catch (...) {
        task->error = std::current_exception();
      }
      lock.lock();
      --running_;
      task->done = true;
      finished_.notify_one();
    }
  }

  std::mutex mutex_;
  std::condition_variable_any submitted_;
  std::condition_variable finished_;
  std::deque<std::shared_ptr<Task>> unstarted_;
  std::deque<std::shared_ptr<Task>> wanted_;  // In the order of submission. Workers never touch it.
  size_t running_ = 0;
  std::vector<std::jthread> threads_;  // Last, so that they end before the rest.
};

Prefetcher::Prefetcher(const FullDataLoaderOptions& options, std::function<Job()> next_job)
    : options_(options),
      next_job_(std::move(next_job)),
      workers_(std::make_unique<Workers>(options.workers)) {}

Prefetcher::~Prefetcher() = default;

size_t Prefetcher::start_epoch() {
  workers().abandon_all();
  ++epoch_;
  requested_ = 0;
  exhausted_ = false;
  is_in_epoch_ = true;
  sampler_error_ = nullptr;
  if (options_.workers > 0) request_ahead();
  return epoch_;
}

void Prefetcher::end_epoch() {
  workers().abandon_all();
  ++epoch_;
  is_in_epoch_ = false;
  check_in_time(workers().wait_until_idle(options_.timeout));
}

Prefetcher::Batch Prefetcher::next(size_t epoch) {
  TORCH_CHECK(epoch == epoch_,
              "DataLoader: a later begin() has ended this iterator's epoch, or a load has; nested "
              "loops need a loader each");
  Batch batch = take();
  if (!batch) is_in_epoch_ = false;
  return batch;
}

Prefetcher::Batch Prefetcher::take() {
  Workers& threads = workers();
  if (options_.workers == 0) {
    const Job job = next_job_();
    return job.load ? job.load(0) : nullptr;
  }

  // Jobs reach a stateful dataset in any order, so batches can follow one that finds it empty.
  while (requested_ > 0) {
    const auto task = threads.take(options_.enforce_ordering, options_.timeout);
    check_in_time(task != nullptr);
    --requested_;
    if (!task->batch && !task->error) exhausted_ = true;
    request_ahead();
    if (task->error) throw WorkerException(task->error);
    if (task->batch) return std::move(task->batch);
  }
  if (sampler_error_) std::rethrow_exception(std::exchange(sampler_error_, nullptr));
  return nullptr;
}

void Prefetcher::join() { workers_.reset(); }

std::vector<Prefetcher::Indices> Prefetcher::pending() const {
  std::vector<Indices> requests;
  if (!is_in_epoch_) return requests;
  for (const auto& task : workers().wanted()) {
    TORCH_CHECK_NOT_IMPLEMENTED(task->job.indices,
                                "DataLoader: its workers have requests that are not lists of "
                                "indices; save it between epochs, or use no workers");
    requests.push_back(*task->job.indices);
  }
  return requests;
}

Prefetcher::Workers& Prefetcher::workers() const {
  TORCH_CHECK(workers_, "DataLoader: join() has stopped this loader; make a new one");
  return *workers_;
}

void Prefetcher::check_in_time(bool is_in_time) const {
  TORCH_CHECK(is_in_time, "Timeout in DataLoader queue while waiting for next batch (timeout was ",
              options_.timeout->count(), " ms)");
}

void Prefetcher::request_ahead() {
  while (!exhausted_ && requested_ < options_.max_jobs) {
    Job job;
    try {
      job = next_job_();
    } catch (...) {
      sampler_error_ = std::current_exception();
    }
    if (job.load) {
      workers_->submit(std::move(job));
      ++requested_;
    } else {
      exhausted_ = true;
    }
  }
}

}  // namespace detail
}  // namespace torch::data
