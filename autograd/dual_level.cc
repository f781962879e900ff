#include "taper/autograd/dual_level.h"

#include <deque>

#include "taper/autograd/history.h"
#include "taper/autograd/tangents.h"
#include "taper/autograd/thread_state.h"

namespace torch::autograd {
namespace {

std::deque<DualLevel>& unscoped_levels() {
  thread_local std::deque<DualLevel> levels;
  return levels;
}

}  // namespace

DualLevel::DualLevel() : previous_(thread_state.level), outer_(innermost_level()) {
  TORCH_CHECK(!InferenceMode::is_enabled(), "forward mode does not run under InferenceMode");
  thread_state.level = this;
  c10::detail::set_regarded(kTangentFlag, true);
}

DualLevel::~DualLevel() {
  thread_state.level = previous_;
  c10::detail::set_regarded(kTangentFlag, outer_ != nullptr);
  Tangents::end_level(*this);
}

Tensor DualLevel::make_dual(const Tensor& primal, const Tensor& tangent) const {
  Tensor dual = primal.clone();
  set_tangent(dual, tangent);
  return dual;
}

void DualLevel::set_tangent(const Tensor& tensor, const Tensor& tangent) const {
  TORCH_CHECK(is_differentiable(tensor.scalar_type()),
              "make_dual: only floating point and complex tensors have tangents, but got ",
              tensor.scalar_type());
  TORCH_CHECK(tangent.defined() && tangent.sizes() == tensor.sizes(),
              "make_dual: a tensor of sizes ", tensor.sizes(),
              " needs a tangent of the same, but got ",
              tangent.defined() ? str(tangent.sizes()) : "none");
  const OutsideLevel outside(*this);
  assign_tangent(tensor, *this, tangent.clone());
}

Tensor DualLevel::tangent(const Tensor& tensor) const { return tangent_of(tensor, *this); }

const DualLevel& DualLevel::at(const char* op, int64_t index) {
  const DualLevel* level = innermost_level();
  while (level && level->index() != index) level = level->outer();
  TORCH_CHECK(level, op, ": there is no dual level ", index,
              " on this thread; make a DualLevel or call enter_dual_level first");
  return *level;
}

uint64_t forward_ad::enter_dual_level() { return unscoped_levels().emplace_back().index(); }

void forward_ad::exit_dual_level(uint64_t level) {
  std::deque<DualLevel>& levels = unscoped_levels();
  TORCH_CHECK(!levels.empty() && &levels.back() == thread_state.level &&
                  std::cmp_equal(levels.back().index(), level),
              "exit_dual_level: level ", level, " is not the last that this thread has entered");
  levels.pop_back();
}

}  // namespace torch::autograd
