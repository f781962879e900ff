#pragma once

#include <cstdint>

#include "taper/aten/core/namespaces.h"
#include "taper/aten/core/tensor_impl.h"

namespace c10 {
namespace detail {

/// The mode word: the tensor flags that ops on this thread disregard.
// `__thread` promises a constant initializer, which spares each access a call.
[[gnu::tls_model("initial-exec")]] extern __thread uint8_t disregarded_flags;

/// Whether ops on this thread heed any of `flags`.
inline bool regards(uint8_t flags) { return (~disregarded_flags & flags) != 0; }

inline void set_regarded(uint8_t flags, bool regarded) {
  disregarded_flags = regarded ? disregarded_flags & ~flags : disregarded_flags | flags;
}

/// Restores the mode word at the end of a scope.
class ModeGuard {
 public:
  ModeGuard() = default;
  ~ModeGuard() { disregarded_flags = previous_; }
  ModeGuard(const ModeGuard&) = delete;
  ModeGuard& operator=(const ModeGuard&) = delete;

 private:
  uint8_t previous_ = disregarded_flags;
};

}  // namespace detail

/// Turns autograd off for a scope, and marks the tensors that are made in it. Afterwards those can
/// be read, but not written to or saved for backward.
class InferenceMode : detail::ModeGuard {
 public:
  /// With `false`, it returns to ordinary tensors and turns grad mode on.
  explicit InferenceMode(bool enabled = true) {
    detail::set_regarded(kInferenceFlag | kRequiresGradFlag, !enabled);
    if (enabled) detail::set_regarded(kTangentFlag, false);
  }

  static bool is_enabled() { return !detail::regards(kInferenceFlag); }
};

/// Whether ops on this thread are recorded for backward. It stays off under `InferenceMode`.
struct GradMode {
  static bool is_enabled() { return detail::regards(kRequiresGradFlag); }
  static void set_enabled(bool enabled) {
    detail::set_regarded(kRequiresGradFlag, enabled && !InferenceMode::is_enabled());
  }
};

/// Sets the grad mode for a scope.
class AutoGradMode {
 public:
  explicit AutoGradMode(bool enabled) : previous_(GradMode::is_enabled()) {
    GradMode::set_enabled(enabled);
  }
  ~AutoGradMode() { detail::set_regarded(kRequiresGradFlag, previous_); }
  AutoGradMode(const AutoGradMode&) = delete;
  AutoGradMode& operator=(const AutoGradMode&) = delete;

 private:
  bool previous_;
};

/// Stops recording for a scope. Forward mode goes on.
struct NoGradGuard : AutoGradMode {
  NoGradGuard() : AutoGradMode(false) {}
};

/// Stops both recording and forward mode for a scope.
class AutoDispatchBelowAutograd : detail::ModeGuard {
 public:
  explicit AutoDispatchBelowAutograd(bool enabled = true) {
    if (enabled) detail::set_regarded(kAutogradFlags, false);
  }
};

/// Other spellings of it.
using AutoDispatchBelowADInplaceOrView = AutoDispatchBelowAutograd;
using AutoNonVariableTypeMode = AutoDispatchBelowAutograd;

}  // namespace c10
