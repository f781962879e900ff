#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "taper/optim/optimizer.h"

namespace torch::optim {

/// Changes the learning rates of an optimizer, which must outlive it. A subclass provides
/// `get_lrs`.
class LRScheduler {
 public:
  LRScheduler(Optimizer& optimizer) : optimizer_(optimizer) {}
  virtual ~LRScheduler() = default;

  /// Moves to the next rates. Call it after each epoch, or whatever else the schedule counts.
  void step();

  /// The rate that it last gave each parameter group, or the present one if it has given none.
  std::vector<double> get_last_lr() const;

  /// Saves and loads how far it has come. Its settings are the constructor's, and the present rates
  /// the optimizer's, so make it before loading either.
  virtual void save(torch::serialize::OutputArchive& archive) const;
  virtual void load(torch::serialize::InputArchive& archive);

 protected:
  /// The next learning rate of each parameter group.
  virtual std::vector<double> get_lrs() = 0;

  /// Goes back to step 0. One that `takes_over` from another undoes that one's changes if it can.
  virtual void begin_schedule(bool takes_over);

  /// The present learning rate of each parameter group.
  std::vector<double> get_current_lrs() const;

  /// Gives each parameter group its rate.
  void set_optimizer_lrs(const std::vector<double>& rates);

  /// How many calls of `step` have finished.
  unsigned step_count_ = 0;
  Optimizer& optimizer_;

 private:
  friend class SequentialLR;

  std::vector<double> last_lrs_;
};

/// Hands over from each of `schedulers` to the next at the step that `milestones` gives for it.
class SequentialLR : public LRScheduler {
 public:
  SequentialLR(Optimizer& optimizer, std::vector<std::shared_ptr<LRScheduler>> schedulers,
               std::vector<int64_t> milestones);

  void save(torch::serialize::OutputArchive& archive) const override;
  void load(torch::serialize::InputArchive& archive) override;

 private:
  std::vector<double> get_lrs() override;
  void begin_schedule(bool takes_over) override;
  size_t stage_at(int64_t step) const;

  std::vector<std::shared_ptr<LRScheduler>> schedulers_;
  std::vector<int64_t> milestones_;
};

namespace detail {

/// A scheduler that follows a rule. Like Python's, it sets the rates of step 0 when it is made.
class Schedule : public LRScheduler {
 public:
  /// What a rule knows of a parameter group.
  struct Group {
    size_t index;
    double initial_lr;
    double lr;
  };
  /// Gives the rate of a group after `step` steps.
  using Rule = std::function<double(double step, const Group& group)>;

  void save(torch::serialize::OutputArchive& archive) const override;
  void load(torch::serialize::InputArchive& archive) override;

 protected:
  Schedule(Optimizer& optimizer, Rule rule);

  /// Makes `step` the present one, and turns the `rates` from before it into its own.
  virtual std::vector<double> move_to(double step, std::vector<double> rates);

 private:
  std::vector<double> get_lrs() override;
  void begin_schedule(bool takes_over) override;
  std::vector<double> initial_lrs() const;

  Rule rule_;
  std::vector<double> initial_lrs_;
  double position_ = 0;
};

/// The entry for a group in `values`, which has one for all groups or one for each.
template <class T>
const T& for_group(const char* scheduler, const char* name, const std::vector<T>& values,
                   size_t group, size_t groups) {
  TORCH_CHECK(values.size() == 1 || values.size() == groups, scheduler, ": ", name, " has ",
              values.size(), " entries for ", groups,
              " parameter groups; give one for all or one for each");
  return values[values.size() == 1 ? 0 : group];
}

}  // namespace detail
}  // namespace torch::optim
