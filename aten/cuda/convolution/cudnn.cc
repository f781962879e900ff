#include "taper/aten/cuda/convolution/cudnn.h"

#include <algorithm>
#include <compare>
#include <exception>
#include <limits>
#include <optional>
#include <utility>

#include "taper/aten/core/context.h"
#include "taper/aten/cuda/arguments.h"
#include "taper/aten/cuda/convolution/operation_graph.h"
#include "taper/aten/cuda/cudnn/plan.h"
#include "taper/aten/cuda/matmul/cublas.h"
#include "taper/aten/cuda/runtime/event.h"

namespace at::cuda::cudnn {
namespace {

/// Everything that the choice of a plan depends on.
struct Key {
  shape::ConvProblem problem;
  ScalarType dtype;
  ConvTensor result;
  Alignments alignments;
  bool forbids_tf32;
  bool is_deterministic;
  bool is_timed;

  auto operator<=>(const Key&) const = default;
};

Key key_of(const ConvPass& pass) {
  // Telling larger alignments apart would only multiply the plans.
  constexpr uint32_t kMaxAlignment = 32;
  const Context& context = globalContext();
  Key key = {.problem = pass.problem,
             .dtype = pass.dtype,
             .result = pass.result,
             .alignments = {},
             .forbids_tf32 = pass.dtype == kFloat && !context.allowTF32CuDNN(),
             .is_deterministic = context.deterministicCuDNN(),
             .is_timed = context.benchmarkCuDNN()};
  for (int tensor = 0; tensor < kConvTensors; ++tensor) {
    key.alignments[tensor] = cublas::alignment_of(pass.data[tensor], kMaxAlignment);
  }
  return key;
}

bool is_allowed(const Descriptor& configuration, const Key& key) {
  const std::vector<Descriptor> engine =
      configuration.get(CUDNN_ATTR_ENGINECFG_ENGINE, CUDNN_BACKEND_ENGINE_DESCRIPTOR, 1);
  const auto notes = engine.at(0).get<cudnnBackendNumericalNote_t>(CUDNN_ATTR_ENGINE_NUMERICAL_NOTE,
                                                                   CUDNN_NUMERICAL_NOTE_TYPE_COUNT);
  return std::ranges::none_of(notes, [&](cudnnBackendNumericalNote_t note) {
    // The first of these casts to a half type. TF32 is known only by its use of tensor cores.
    return note == CUDNN_NUMERICAL_NOTE_DOWN_CONVERT_INPUTS ||
           (note == CUDNN_NUMERICAL_NOTE_TENSOR_CORE && key.forbids_tf32) ||
           (note == CUDNN_NUMERICAL_NOTE_NONDETERMINISTIC && key.is_deterministic);
  });
}

bool run(const Plan& plan, const ConvPass& pass) { return plan.run(kTensorIds, pass.data); }

/// Runs a plan that has run before, and so has its code loaded, and waits for it.
double milliseconds_of(const Plan& plan, const ConvPass& pass) {
  Gpu& gpu = OpScope::current().gpu();
  GpuEvent start(gpu, /*is_timed=*/true), end(gpu, /*is_timed=*/true);
  start.record(gpu.stream());
  run(plan, pass);
  end.record(gpu.stream());
  end.synchronize();
  return start.milliseconds_until(end);
}

/// Computes `pass` with the first plan that works, or with the fastest of the first few, and
/// returns that plan. Trying one is harmless, since it overwrites the result and nothing else.
std::optional<Plan> find_and_run(cudnnHandle_t handle, const Key& key, const ConvPass& pass) {
  constexpr int kTimedPlans = 10;
  const Graph graph(handle, pass, key.alignments);
  std::optional<Plan> best;
  double best_time = std::numeric_limits<double>::infinity();
  int timed = 0;
  // A failed allocation empties the allocator's cache and waits, so no larger one is tried.
  int64_t too_many_bytes = std::numeric_limits<int64_t>::max();
  std::exception_ptr out_of_memory;

  for (const cudnnBackendHeurMode_t mode : {CUDNN_HEUR_MODE_A, CUDNN_HEUR_MODE_FALLBACK}) {
    for (Descriptor& configuration : graph.configurations(mode)) {
      if (!is_allowed(configuration, key)) continue;
      std::optional<Plan> plan = Plan::make(handle, std::move(configuration));
      if (!plan || plan->workspace_bytes() >= too_many_bytes) continue;
      try {
        if (!run(*plan, pass)) continue;
        if (!key.is_timed) return plan;
        if (const double time = milliseconds_of(*plan, pass); time < best_time) {
          best_time = time;
          best = std::move(plan);
        }
        if (++timed == kTimedPlans) break;
      } catch (const c10::OutOfMemoryError&) {
        too_many_bytes = plan->workspace_bytes();
        out_of_memory = std::current_exception();
      }
    }
    // The result then has the bits that later calls give.
    if (best && run(*best, pass)) return best;
  }
  if (out_of_memory) std::rethrow_exception(out_of_memory);
  return std::nullopt;
}

}  // namespace

bool convolve(const ConvPass& pass) {
  if (!Graph::describes(pass.problem)) return false;
  const Key key = key_of(pass);
  const Session session;
  Plans<Key>& plans = session.plans<Key>();
  if (const auto known = plans.find(key); known != plans.end()) {
    if (!known->second) return false;
    try {
      if (run(*known->second, pass)) return true;
    } catch (const c10::OutOfMemoryError&) {
      // Memory is scarcer than when this plan was chosen, and another may need less.
    }
  }
  std::optional<Plan> plan = find_and_run(session.handle(), key, pass);
  return plans.insert_or_assign(key, std::move(plan)).first->second.has_value();
}

}  // namespace at::cuda::cudnn
