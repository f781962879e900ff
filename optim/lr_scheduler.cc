#include "taper/optim/lr_scheduler.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace torch::optim {

using torch::serialize::InputArchive;
using torch::serialize::OutputArchive;

void LRScheduler::step() {
  set_optimizer_lrs(get_lrs());
  ++step_count_;
}

std::vector<double> LRScheduler::get_last_lr() const {
  return last_lrs_.empty() ? get_current_lrs() : last_lrs_;
}

void LRScheduler::save(OutputArchive& archive) const {
  archive.write("last_epoch", step_count_);
  archive.write("_last_lr", get_last_lr());
}

void LRScheduler::load(InputArchive& archive) {
  // Python's SequentialLR keeps the schedulers that have yet to start at -1.
  const auto steps = static_cast<unsigned>(std::max(archive.get<int>("last_epoch"), 0));
  std::vector<double> rates = archive.get<std::vector<double>>("_last_lr");
  if (rates.size() > optimizer_.param_groups().size()) {
    archive.fail("_last_lr", str("has ", rates.size(), " rates for ",
                                 optimizer_.param_groups().size(), " parameter groups"));
  }
  step_count_ = steps;
  last_lrs_ = std::move(rates);
}

void LRScheduler::begin_schedule(bool /*takes_over*/) {
  step_count_ = 0;
  last_lrs_ = get_current_lrs();
}

std::vector<double> LRScheduler::get_current_lrs() const {
  std::vector<double> rates;
  for (const OptimizerParamGroup& group : optimizer_.param_groups()) {
    rates.push_back(group.options().get_lr());
  }
  return rates;
}

void LRScheduler::set_optimizer_lrs(const std::vector<double>& rates) {
  std::vector<OptimizerParamGroup>& groups = optimizer_.param_groups();
  TORCH_CHECK(rates.size() == groups.size(), "LRScheduler: get_lrs() gave ", rates.size(),
              " learning rates for ", groups.size(), " parameter groups");
  for (size_t i = 0; i < groups.size(); ++i) groups[i].options().set_lr(rates[i]);
  last_lrs_ = rates;
}

SequentialLR::SequentialLR(Optimizer& optimizer,
                           std::vector<std::shared_ptr<LRScheduler>> schedulers,
                           std::vector<int64_t> milestones)
    : LRScheduler(optimizer),
      schedulers_(std::move(schedulers)),
      milestones_(std::move(milestones)) {
  TORCH_CHECK(schedulers_.size() == milestones_.size() + 1, "SequentialLR: got ",
              schedulers_.size(), " schedulers and ", milestones_.size(),
              " milestones, but needs one scheduler more than milestones");
  TORCH_CHECK(std::ranges::is_sorted(milestones_) && stage_at(-1) == 0, "SequentialLR: milestones ",
              milestones_, " must not decrease or be negative");
  for (const std::shared_ptr<LRScheduler>& scheduler : schedulers_) {
    TORCH_CHECK(scheduler && &scheduler->optimizer_ == &optimizer,
                "SequentialLR: a scheduler is null or belongs to another optimizer");
  }
  // Each of the schedulers has applied its own step 0, and only the first one's is to stay.
  for (OptimizerParamGroup& group : optimizer.param_groups()) {
    if (group.initial_lr()) group.options().set_lr(*group.initial_lr());
  }
  SequentialLR::begin_schedule(/*takes_over=*/false);
}

void SequentialLR::save(OutputArchive& archive) const {
  LRScheduler::save(archive);
  const c10::impl::GenericList stages;
  for (const auto& scheduler : schedulers_) {
    stages.push_back(torch::serialize::detail::to_value(scheduler));
  }
  archive.write("_schedulers", stages);
}

void SequentialLR::load(InputArchive& archive) {
  const auto load_all = [this](InputArchive& from) {
    const InputArchive stages = from.child("_schedulers");
    if (stages.keys().size() != schedulers_.size()) {
      from.fail("_schedulers",
                str("has ", stages.keys().size(), " schedulers, not ", schedulers_.size()));
    }
    LRScheduler::load(from);
    for (size_t i = 0; i < schedulers_.size(); ++i) {
      torch::serialize::detail::read_part(stages, std::to_string(i), schedulers_[i]);
    }
  };
  torch::serialize::detail::load_whole(
      archive, [this](OutputArchive& before) { SequentialLR::save(before); }, load_all);
}

std::vector<double> SequentialLR::get_lrs() {
  const size_t stage = stage_at(int64_t{step_count_} + 1);
  if (stage == stage_at(step_count_)) {
    schedulers_[stage]->step();
  } else {
    schedulers_[stage]->begin_schedule(/*takes_over=*/true);
  }
  return get_current_lrs();
}

void SequentialLR::begin_schedule(bool takes_over) {
  schedulers_[stage_at(0)]->begin_schedule(takes_over);
  LRScheduler::begin_schedule(takes_over);
}

size_t SequentialLR::stage_at(int64_t step) const {
  return std::ranges::upper_bound(milestones_, step) - milestones_.begin();
}

namespace detail {

Schedule::Schedule(Optimizer& optimizer, Rule rule)
    : LRScheduler(optimizer), rule_(std::move(rule)) {
  set_optimizer_lrs(Schedule::move_to(0, get_current_lrs()));
}

void Schedule::save(OutputArchive& archive) const {
  LRScheduler::save(archive);
  archive.write("base_lrs", initial_lrs_);
  archive.write("position", position_);
}

void Schedule::load(InputArchive& archive) {
  std::vector<double> initial = archive.get<std::vector<double>>("base_lrs");
  const char* key = archive.contains("position") ? "position" : "last_epoch";
  const auto position = archive.get<double>(key);
  if (!(std::abs(position) < 0x1p53)) archive.fail(key, str("is ", position, ", which is no step"));
  LRScheduler::load(archive);
  initial_lrs_ = std::move(initial);
  position_ = std::max(position, 0.0);
}

std::vector<double> Schedule::move_to(double step, std::vector<double> rates) {
  std::vector<double> initial = initial_lrs();
  for (size_t i = 0; i < rates.size(); ++i) rates[i] = rule_(step, {i, initial[i], rates[i]});

  for (size_t i = 0; i < rates.size(); ++i) {
    std::optional<double>& kept = optimizer_.param_groups().at(i).initial_lr();
    kept = kept.value_or(initial[i]);
  }
  initial_lrs_ = std::move(initial);
  position_ = step;
  return rates;
}

std::vector<double> Schedule::get_lrs() { return move_to(position_ + 1, get_current_lrs()); }

void Schedule::begin_schedule(bool takes_over) {
  set_optimizer_lrs(move_to(0, takes_over ? initial_lrs() : get_current_lrs()));
  step_count_ = 0;
}

// A group that the optimizer gains later joins the schedule with the rate that it has then.
std::vector<double> Schedule::initial_lrs() const {
  std::vector<double> rates;
  for (const OptimizerParamGroup& group : optimizer_.param_groups()) {
    const size_t i = rates.size();
    rates.push_back(i < initial_lrs_.size()
                        ? initial_lrs_[i]
                        : group.initial_lr().value_or(group.options().get_lr()));
  }
  return rates;
}

}  // namespace detail
}  // namespace torch::optim
