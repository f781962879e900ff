#include "taper/autograd/checkpoint.h"

#include <algorithm>
#include <mutex>
#include <utility>

#include "taper/aten/core/replay.h"
#include "taper/aten/ops/functions.h"
#include "taper/autograd/engine.h"
#include "taper/autograd/saved_tensor.h"
#include "taper/autograd/saved_tensor_hooks.h"
#include "taper/autograd/tangents.h"

namespace torch::autograd::detail {
namespace {

// The second run reads whatever the function captures, and no version counter guards a tensor that
// no op has saved, or a module's mode. A sample of the results shows whether any of that matters.
Tensor sample_of(const Tensor& result) {
  constexpr int64_t kSamples = 256;
  if (!result.defined()) return {};
  const AutoDispatchBelowAutograd untracked;
  // An odd step does not keep hitting one column of a matrix whose width is a power of two.
  return result.flatten().slice(0, 0, result.numel(), (result.numel() / kSamples) | 1).clone();
}

bool agree(const Tensor& sample, const Tensor& earlier) {
  if (sample.sizes() != earlier.sizes() || sample.scalar_type() != earlier.scalar_type())
    return false;
  // A library's sums may be ordered differently from run to run.
  const double slack = sample.scalar_type() == kDouble ? 1e-10 : 1e-5;
  return !sample.defined() || sample.allclose(earlier, slack, slack, /*equal_nan=*/true);
}

// One call of a function. Its ops make their usual nodes, but the tensors that they save are kept
// here, and only while backward is among those nodes. It is a node itself, though none leads to it,
// so that it can save its inputs and a chain of them is freed without recursion.
class Region final : public Node {
 public:
  Region(ListFunction f, TensorList inputs) : Node("checkpoint"), f_(std::move(f)) {
    add_edge(inputs);
    inputs_.save(inputs);
  }

  variable_list run_first(const variable_list& inputs) {
    const auto versions = [&] {
      std::vector<uint32_t> each;
      for (const Tensor& input : inputs) each.push_back(input.impl().version());
      return each;
    };
    const std::vector<uint32_t> before = versions();
    const SavedTensorsHooks hooks([&](const Tensor& tensor) { return keep(tensor); });
    const Take take(Take::kFirst, draws_);
    variable_list outputs = f_(inputs);
    TORCH_CHECK(versions() == before,
                "checkpoint: the function has written to its input, so it cannot run again; use an "
                "op that is not in place, or clone the input");
    for (const Tensor& output : outputs) samples_.push_back(sample_of(output));
    // Until now the values were at hand, for a function that calls backward itself.
    forget();
    return outputs;
  }

 private:
  struct Slot {
    Tensor value;
    bool is_wanted = true;
  };

  // A node's hold on one slot.
  struct Claim {
    Claim(Region* owner, size_t position)
        : region(intrusive_ptr<Region>::reclaim_copy(owner)), index(position) {}
    ~Claim() {
      const std::lock_guard lock(region->mutex_);
      region->slots_[index] = {Tensor(), false};
    }

    intrusive_ptr<Region> region;
    size_t index;
  };

  void backward(const BackwardCall& /*call*/) override {}

  Unpacker keep(const Tensor& tensor) {
    const std::lock_guard lock(mutex_);
    slots_.push_back({tensor});
    return [claim = std::make_shared<Claim>(this, slots_.size() - 1)] {
      return claim->region->fetch(claim->index);
    };
  }

  Tensor fetch(size_t index) {
    const std::lock_guard lock(mutex_);
    if (!slots_[index].value.defined()) {
      run_again();
      // A pass that keeps the graph, or skips some nodes, would otherwise leave the values here.
      when_past(sequence_nr(),
                [self = intrusive_ptr<Region>::reclaim_copy(this)] { self->forget(); });
    }
    return slots_[index].value;
  }

  void run_again() {
    const InferenceMode recording(false);
    const variable_list inputs = inputs_.as_input(*this, "input", 0);
    variable_list values;
    const SavedTensorsHooks hooks([&](const Tensor& tensor) {
      values.push_back(tensor);
      return Unpacker([tensor] { return tensor; });
    });
    const Take take(Take::kRepeat, draws_);
    variable_list samples;
    for (const Tensor& output : f_(inputs)) samples.push_back(sample_of(output));
    TORCH_CHECK(values.size() == slots_.size() && std::ranges::equal(samples, samples_, agree),
                "checkpoint: the function gave other results when backward ran it again; a tensor "
                "that it captures, or a module's mode, has changed since the forward pass");
    for (size_t i = 0; i < slots_.size(); ++i) {
      if (slots_[i].is_wanted) slots_[i].value = std::move(values[i]);
    }
  }

  void forget() {
    const std::lock_guard lock(mutex_);
    for (Slot& slot : slots_) slot.value.reset();
  }

  ListFunction f_;
  SavedTensors inputs_;
  DrawLog draws_;
  variable_list samples_;
  // The second run can free a node of the first, and so a claim.
  std::recursive_mutex mutex_;
  std::vector<Slot> slots_;
};

}  // namespace

variable_list checkpoint(ListFunction f, const variable_list& inputs) {
  // The tangents will be gone by the time of backward, so a dual computation cannot run again.
  if (!GradMode::is_enabled() || sees_tangents()) return f(inputs);
  return make_intrusive<Region>(std::move(f), inputs)->run_first(inputs);
}

}  // namespace torch::autograd::detail
