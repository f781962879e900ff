#include "taper/autograd/checkpoint.h"

#include <absl/cleanup/cleanup.h>

#include <mutex>
#include <string>
#include <utility>

#include "taper/aten/core/encoding.h"
#include "taper/aten/core/replay.h"
#include "taper/aten/ops/autocast.h"
#include "taper/aten/ops/reduction/ops.gen.h"
#include "taper/autograd/engine.h"
#include "taper/autograd/pass_streams.h"
#include "taper/autograd/saved_tensor.h"
#include "taper/autograd/saved_tensor_hooks.h"
#include "taper/autograd/tangents.h"

namespace torch::autograd::detail {
namespace {

constexpr const char* kChanged =
    "checkpoint: the function gave other results when backward ran it again; a tensor that it "
    "captures, or a module's mode, has changed since the forward pass";

// The second run reads whatever the function captures, and no version counter guards a module's
// mode or a tensor that no op has saved. This is what remains of a saved tensor to show such a
// change.
class Fingerprint {
 public:
  explicit Fingerprint(const Tensor& saved) {
    Tensor tensor = saved.is_encoded() ? Tensor(numbers_of(saved)) : saved;
    if (tensor.is_complex()) tensor = at::view_as_real(tensor.resolve_conj());
    if (!tensor.is_floating_point()) {
      sum_ = norm_ = tensor.sum();
      return;
    }
    const ScalarType wide = compute_type(tensor.scalar_type());
    sum_ = tensor.sum(wide);
    norm_ = tensor.norm(2, wide);
    // A library's kernels may round differently from run to run.
    slack_ = tensor.scalar_type() == kDouble ? 1e-14 : tensor.scalar_type() == kFloat ? 1e-6 : 1e-3;
  }

  // The comparison stays on the device, so the host does not wait for it.
  void require_match(const Fingerprint& other) const {
    const Tensor first = checksums(), second = other.checksums();
    const Tensor is_close = (first - second).abs() <= slack_ * (first.abs() + norm_);
    const Tensor agrees =
        at::where(first.isfinite(), is_close, (first == second) | (first.isnan() & second.isnan()));
    internal::require_between(agrees.logical_not().sum(), 0, 0,
                              std::string(kChanged) + ". Expected no checksums to differ");
  }

 private:
  Tensor checksums() const { return at::stack({sum_, norm_}).to(kDouble); }

  Tensor sum_, norm_;
  double slack_ = 0;
};

// Both runs must save the same tensors, even if a parameter is frozen or thawed between them.
auto saving_all() {
  return absl::Cleanup(
      [outer = std::exchange(thread_state.saves_all, true)] { thread_state.saves_all = outer; });
}

// One call of a function. Its ops make their usual nodes, but the tensors that they save are kept
// here, and only while backward is among those nodes. It is a node itself, though none leads to it,
// so that it can save its inputs and a chain of them is freed without recursion.
class Region final : public Node {
 public:
  Region(ListFunction f, TensorList inputs) : Node("checkpoint"), f_(std::move(f)) {
    inputs_.save(inputs);
    for (const Tensor& input : inputs) requires_grad_.push_back(input.requires_grad());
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
    const auto all = saving_all();
    variable_list outputs = f_(inputs);
    TORCH_CHECK(versions() == before,
                "checkpoint: the function has written to its input, so it cannot run again; use an "
                "op that is not in place, or clone the input");
    streams_ = current_streams();
    // Until now the values were at hand, for a function that calls backward itself.
    forget();
    return outputs;
  }

 private:
  // A tensor, and the stream of the op that saved it.
  struct Value {
    Value() = default;
    explicit Value(const Tensor& saved) : tensor(saved), stream(current_stream(saved.device())) {}

    Tensor tensor;
    Stream stream = {Stream::DEFAULT, kCPU};
  };

  struct Slot {
    Fingerprint fingerprint;
    Value value;
    bool is_wanted = true;
    bool is_verified = true;
  };

  // A node's hold on one slot.
  struct Claim {
    Claim(Region* owner, size_t position)
        : region(intrusive_ptr<Region>::reclaim_copy(owner)), index(position) {}
    ~Claim() {
      const std::lock_guard lock(region->mutex_);
      region->slots_[index].value = {};
      region->slots_[index].is_wanted = false;
    }

    intrusive_ptr<Region> region;
    size_t index;
  };

  void backward(const BackwardCall& /*call*/) override {}

  Unpacker keep(const Tensor& tensor) {
    const std::lock_guard lock(mutex_);
    slots_.push_back({Fingerprint(tensor), Value(tensor)});
    return [claim = std::make_shared<Claim>(this, slots_.size() - 1)] {
      return claim->region->fetch(claim->index);
    };
  }

  Tensor fetch(size_t index) {
    const std::lock_guard lock(mutex_);
    if (!slots_[index].value.tensor.defined()) {
      run_again();
      // A pass that keeps the graph, or skips some nodes, would otherwise leave the values here.
      when_past(sequence_nr(),
                [self = intrusive_ptr<Region>::reclaim_copy(this)] { self->forget(); });
    }
    Slot& slot = slots_[index];
    const auto& [tensor, stream] = slot.value;
    PassStreams::hand_over(tensor, stream, current_stream(tensor.device()));
    if (!slot.is_verified) slot.fingerprint.require_match(Fingerprint(tensor));
    slot.is_verified = true;
    return tensor;
  }

  void run_again() {
    const InferenceMode recording(false);
    // The node that asks may be on any of the function's streams.
    const MultiStreamGuard as_before(streams_);
    const at::autocast::Guard same_casts(casts_);
    variable_list inputs = inputs_.as_constant(*this, "input");
    for (size_t i = 0; i < inputs.size(); ++i) {
      if (requires_grad_[i]) inputs[i] = inputs[i].detach().requires_grad_();
    }
    std::vector<Value> values;
    const SavedTensorsHooks hooks([&](const Tensor& tensor) {
      values.emplace_back(tensor);
      return Unpacker([tensor] { return tensor; });
    });
    const Take take(Take::kRepeat, draws_);
    const auto all = saving_all();
    f_(inputs);
    check_same(values.size() == slots_.size());
    for (size_t i = 0; i < slots_.size(); ++i) {
      if (slots_[i].is_wanted) slots_[i].value = std::move(values[i]);
      slots_[i].is_verified = false;
    }
  }

  static void check_same(bool is_same) { TORCH_CHECK(is_same, kChanged); }

  void forget() {
    const std::lock_guard lock(mutex_);
    for (Slot& slot : slots_) slot.value = {};
  }

  ListFunction f_;
  SavedTensors inputs_;
  std::vector<bool> requires_grad_;
  DrawLog draws_;
  at::autocast::Settings casts_ = at::autocast::Settings::current();
  std::vector<Stream> streams_;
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
