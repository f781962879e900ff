#include "taper/optim/skipping.h"

#include <absl/cleanup/cleanup.h>

#include <algorithm>
#include <typeinfo>
#include <utility>

#include "taper/aten/ops/functions.h"
#include "taper/optim/adam.h"
#include "taper/optim/rmsprop.h"
#include "taper/optim/sgd.h"

namespace torch::optim::detail {
namespace {

// Subclasses are left out, since their `step` may do more than the kernels would skip.
bool has_conditional_kernels(const Optimizer& optimizer) {
  const std::type_info& type = typeid(optimizer);
  return type == typeid(SGD) || type == typeid(Adam) || type == typeid(AdamW) ||
         type == typeid(RMSprop);
}

bool suits_conditional_kernels(const Tensor* param) {
  return param->is_cuda() && !param->is_complex() && !param->is_encoded() &&
         !param->grad().is_encoded();
}

bool is_set(const Tensor& flag) { return flag.item<float>() != 0; }

}  // namespace

void Skipping::step_unless(Optimizer& optimizer, const Tensor& skip) {
  if (!skip.is_cuda() || !has_conditional_kernels(optimizer)) {
    if (!is_set(skip)) optimizer.step();
    return;
  }
  if (!optimizer.skipping_) optimizer.skipping_ = std::make_unique<Skipping>();
  optimizer.skipping_->skip_ = skip;
  const absl::Cleanup end_step = [&] { optimizer.skipping_->skip_.reset(); };
  optimizer.step();
}

std::optional<Skipping::Condition> Skipping::condition(Optimizer& optimizer, Device device) {
  const Skipping* const own = during_step(optimizer);
  if (own == nullptr) return std::nullopt;
  return Condition{own->skip_.to(device),
                   own->skipped_.defined() ? own->skipped_.to(device) : Tensor()};
}

bool Skipping::begin_step(const Optimizer::StateMap& states,
                          const std::vector<const Tensor*>& params, bool has_new_buffers,
                          CountOf count_of) {
  if (has_new_buffers || !std::ranges::all_of(params, suits_conditional_kernels)) {
    settle(states);
    return !is_set(std::exchange(skip_, Tensor()));
  }
  if (count_of == nullptr) return true;

  std::vector<void*> keys;
  keys.reserve(params.size());
  for (const Tensor* param : params) keys.push_back(param->unsafeGetTensorImpl());
  if (keys != counted_) settle(states);
  const Tensor skip = skip_.to(kDouble);
  skipped_ = skipped_.defined() ? skip.add(skipped_.to(skip.device())) : skip;
  counted_ = std::move(keys);
  count_of_ = count_of;
  return true;
}

void Skipping::settle(const Optimizer::StateMap& states) {
  if (!skipped_.defined()) return;
  const auto skipped = static_cast<int64_t>(skipped_.item<double>());
  skipped_.reset();
  for (void* key : counted_) {
    const auto entry = states.find(key);
    if (entry == states.end() || entry->second == nullptr) continue;
    if (int64_t* const count = count_of_(*entry->second)) *count -= skipped;
  }
}

}  // namespace torch::optim::detail
