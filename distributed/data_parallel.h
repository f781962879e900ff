#pragma once

#include <memory>
#include <type_traits>
#include <utility>

#include "taper/aten/core/arg.h"
#include "taper/distributed/process_group.h"
#include "taper/nn/module.h"

namespace torch::distributed::detail {
class Reducer;
}  // namespace torch::distributed::detail

namespace torch::nn::parallel {

struct DistributedDataParallelOptions {
  /// How many MiB of gradients travel together. The first bucket has at most one, to start early.
  TORCH_ARG(double, bucket_cap_mb) = 25;
  /// Whether the ranks get rank 0's buffers, at the start and after each backward.
  TORCH_ARG(bool, broadcast_buffers) = true;
};

/// While it lives, backward leaves a module's gradients on their ranks, to be averaged by the next.
class [[nodiscard]] NoSyncGuard {
 public:
  ~NoSyncGuard();
  NoSyncGuard(const NoSyncGuard&) = delete;
  NoSyncGuard& operator=(const NoSyncGuard&) = delete;

 private:
  friend class Replica;
  explicit NoSyncGuard(std::shared_ptr<distributed::detail::Reducer> reducer);

  std::shared_ptr<distributed::detail::Reducer> reducer_;
};

/// The part of `DistributedDataParallelImpl` that does not depend on the module's class.
class Replica : public Module {
 public:
  NoSyncGuard no_sync() const { return NoSyncGuard(reducer_); }

  /// Gives every rank the parameters and buffers of rank 0 again. All ranks call it.
  void broadcast_state();

  /// Its files are those of the module, so either loads the other's.
  void save(serialize::OutputArchive& archive) const override;
  void load(serialize::InputArchive& archive) override;

 protected:
  Replica(const std::shared_ptr<Module>& module, c10::intrusive_ptr<c10d::ProcessGroup> group,
          const DistributedDataParallelOptions& options);

  /// Makes a backward through `output` count, even if it reaches no parameter on this rank.
  void mark(Tensor& output) const;

 private:
  std::shared_ptr<distributed::detail::Reducer> reducer_;
};

/// One rank's copy of a module that all ranks train together. Its constructor checks that their
/// modules are alike, and gives them the state of rank 0. Then, for as long as it lives, each
/// backward that reaches the module ends with every `grad()` replaced by its mean over the ranks.
template <class M>
class DistributedDataParallelImpl : public Replica {
 public:
  DistributedDataParallelImpl(std::shared_ptr<M> wrapped,
                              c10::intrusive_ptr<c10d::ProcessGroup> group,
                              const DistributedDataParallelOptions& options = {})
      : Replica(wrapped, std::move(group), options), module(std::move(wrapped)) {}

  /// Calls the module. It waits for no other rank.
  template <class... Args>
  auto forward(Args&&... args) {
    if constexpr (std::is_void_v<decltype(module->forward(std::forward<Args>(args)...))>) {
      nn::detail::call(*module, std::forward<Args>(args)...);
    } else {
      auto result = nn::detail::call(*module, std::forward<Args>(args)...);
      nn::detail::for_each_tensor(result, [&](Tensor& output) { mark(output); });
      return result;
    }
  }

  const std::shared_ptr<M> module;
};

/// Its holder. It takes a module's holder or `shared_ptr`:
///
///     DistributedDataParallel model(Net(), group);
template <class M>
class DistributedDataParallel : public ModuleHolder<DistributedDataParallelImpl<M>> {
 public:
  using Impl = DistributedDataParallelImpl<M>;

  DistributedDataParallel(std::nullptr_t) : ModuleHolder<Impl>(nullptr) {}
  template <class Given>
  DistributedDataParallel(const Given& module, c10::intrusive_ptr<c10d::ProcessGroup> group,
                          const DistributedDataParallelOptions& options = {})
      : ModuleHolder<Impl>(nn::detail::share(module), std::move(group), options) {}
};

template <class Given, class... Rest>
DistributedDataParallel(const Given&, const Rest&...)
    -> DistributedDataParallel<nn::detail::module_t<const Given&>>;

}  // namespace torch::nn::parallel
