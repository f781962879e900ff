#pragma once

#include <cstdint>

#include "taper/aten/core/namespaces.h"
#include "taper/aten/core/tensor_impl.h"

namespace c10 {
namespace detail {
/// The mode word: the tensor flags that ops on this thread disregard.
// `__thread` promises a constant initializer, which spares each access a call.
[[gnu::tls_model("initial-exec")]] extern __thread uint8_t disregarded_flags;
}  // namespace detail

/// Whether ops on this thread are recorded for backward.
struct GradMode {
  static bool is_enabled() { return (detail::disregarded_flags & kRequiresGradFlag) == 0; }
  static void set_enabled(bool enabled) {
    uint8_t& mode = detail::disregarded_flags;
    mode = enabled ? mode & ~kRequiresGradFlag : mode | kRequiresGradFlag;
  }
};

/// Sets the grad mode for a scope.
class AutoGradMode {
 public:
  explicit AutoGradMode(bool enabled) : previous_(GradMode::is_enabled()) {
    GradMode::set_enabled(enabled);
  }
  ~AutoGradMode() { GradMode::set_enabled(previous_); }
  AutoGradMode(const AutoGradMode&) = delete;
  AutoGradMode& operator=(const AutoGradMode&) = delete;

 private:
  bool previous_;
};

/// Stops recording for a scope.
struct NoGradGuard : AutoGradMode {
  NoGradGuard() : AutoGradMode(false) {}
};

}  // namespace c10
