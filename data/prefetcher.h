#pragma once

#include <cstddef>
#include <exception>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "taper/data/data_loader_options.h"

namespace torch::data {

/// Carries what a dataset threw on a worker to the loop that reads the batches.
struct WorkerException : std::exception {
  explicit WorkerException(std::exception_ptr original);
  const char* what() const noexcept override { return message.c_str(); }

  std::exception_ptr original_exception;
  std::string message;
};

namespace detail {

/// The threads of a data loader. It sees no batch types, so programs do not compile it.
class Prefetcher {
 public:
  using Batch = std::shared_ptr<void>;
  using Indices = std::vector<size_t>;

  struct Job {
    /// Loads one batch with the dataset of the given worker, or of worker 0 when there are none.
    /// Null means that the dataset has run out.
    std::function<Batch(size_t worker)> load;
    /// What it asks the dataset for, if that is a list of indices.
    std::optional<Indices> indices{};
  };

  /// `next_job` runs on the loop's thread, and gives an empty `load` at the end of an epoch.
  Prefetcher(const FullDataLoaderOptions& options, std::function<Job()> next_job);
  ~Prefetcher();

  /// Drops what is left of the current epoch, begins another and returns its number.
  size_t start_epoch();

  /// Drops what is left of the current epoch, and waits until no worker is using a dataset.
  void end_epoch();

  /// The next batch of `epoch`, which must be the current one, or null at its end.
  Batch next(size_t epoch);

  /// Stops the workers for good, once their running jobs finish.
  void join();

  /// Whether an epoch has begun, and the loop has not met its end.
  bool is_in_epoch() const { return is_in_epoch_; }

  /// The indices of the batches that have been requested, and that the loop has yet to take.
  std::vector<Indices> pending() const;

 private:
  class Workers;

  Workers& workers() const;
  Batch take();
  void request_ahead();
  void check_in_time(bool is_in_time) const;

  FullDataLoaderOptions options_;
  std::function<Job()> next_job_;
  std::unique_ptr<Workers> workers_;
  size_t epoch_ = 0;
  size_t requested_ = 0;  // Batches of this epoch that the loop has yet to take.
  bool exhausted_ = false;
  bool is_in_epoch_ = false;
  std::exception_ptr sampler_error_;  // Waits for the loop to take the batches requested before it.
};

}  // namespace detail
}  // namespace torch::data
