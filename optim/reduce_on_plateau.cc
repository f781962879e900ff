#include "taper/optim/reduce_on_plateau.h"

#include <algorithm>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <sstream>
#include <tuple>

#include "taper/optim/lr_scheduler.h"

namespace torch::optim {

ReduceLROnPlateauScheduler::ReduceLROnPlateauScheduler(Optimizer& optimizer, SchedulerMode mode,
                                                       float factor, int patience, double threshold,
                                                       ThresholdMode threshold_mode, int cooldown,
                                                       const std::vector<float>& min_lr, double eps,
                                                       bool verbose)
    : optimizer_(optimizer),
      mode_(mode),
      factor_(factor),
      patience_(patience),
      threshold_(threshold),
      threshold_mode_(threshold_mode),
      cooldown_(cooldown),
      min_lrs_(min_lr.empty() ? std::vector<float>{0} : min_lr),
      eps_(eps),
      verbose_(verbose),
      best_(mode == min ? INFINITY : -INFINITY) {
  TORCH_CHECK(factor >= 0 && factor <= 1, "ReduceLROnPlateauScheduler: factor is ", factor,
              " but must be between 0 and 1");
  TORCH_CHECK(patience >= 0 && cooldown >= 0, "ReduceLROnPlateauScheduler: patience is ", patience,
              " and cooldown is ", cooldown, ", but neither may be negative");
  floor_of(0);
}

void ReduceLROnPlateauScheduler::step(float metric) {
  floor_of(0);  // Throws if groups have been added that `min_lr` does not cover.
  ++steps_;
  const bool is_better = beats_best(metric);
  if (is_better) best_ = metric;
  bad_steps_ = is_better || cooldown_left_ > 0 ? 0 : bad_steps_ + 1;
  if (cooldown_left_ > 0) --cooldown_left_;
  if (bad_steps_ <= patience_) return;
  reduce();
  bad_steps_ = 0;
  cooldown_left_ = cooldown_;
}

std::vector<double> ReduceLROnPlateauScheduler::get_last_lr() const {
  std::vector<double> rates;
  for (const OptimizerParamGroup& group : optimizer_.param_groups()) {
    rates.push_back(group.options().get_lr());
  }
  return rates;
}

void ReduceLROnPlateauScheduler::save(torch::serialize::OutputArchive& archive) const {
  archive.write("best", best_);
  archive.write("last_epoch", steps_);
  archive.write("num_bad_epochs", bad_steps_);
  archive.write("cooldown_counter", cooldown_left_);
}

void ReduceLROnPlateauScheduler::load(torch::serialize::InputArchive& archive) {
  std::tie(best_, steps_, bad_steps_, cooldown_left_) =
      std::tuple{archive.get<float>("best"), archive.get<int>("last_epoch"),
                 archive.get<int>("num_bad_epochs"), archive.get<int>("cooldown_counter")};
}

bool ReduceLROnPlateauScheduler::beats_best(float metric) const {
  const double margin = mode_ == min ? -threshold_ : threshold_;
  const double bar = threshold_mode_ == rel ? best_ * (1 + margin) : best_ + margin;
  return mode_ == min ? metric < bar : metric > bar;
}

double ReduceLROnPlateauScheduler::floor_of(size_t group) const {
  return detail::for_group("ReduceLROnPlateauScheduler", "min_lr", min_lrs_, group,
                           optimizer_.param_groups().size());
}

void ReduceLROnPlateauScheduler::reduce() {
  const std::vector<double> rates = get_last_lr();
  for (size_t i = 0; i < rates.size(); ++i) {
    const double lower = std::max(rates[i] * factor_, floor_of(i));
    if (rates[i] - lower <= eps_) continue;
    optimizer_.param_groups()[i].options().set_lr(lower);
    if (!verbose_) continue;
    // A stream of its own leaves the precision of the program's output alone.
    std::ostringstream line;
    line << "Epoch " << steps_ << ": reducing learning rate of group " << i << " to "
         << std::setprecision(4) << lower << '\n';
    std::cout << line.str();
  }
}

}  // namespace torch::optim
