// Taper's own code runs without the GIL. Other threads can then run, and one that holds a lock of
// Taper's can call a hook or a deleter that needs the GIL.
#pragma once

#include <Python.h>

#include <optional>
#include <type_traits>
#include <utility>

#include "taper/aten/core/function_ref.h"

namespace taper::python {

/// Makes a call to Python's API, which does not throw. At exit, Python before 3.14 unwinds a daemon
/// thread that asks for the GIL, and destructors would then abort. Such a thread sleeps for good.
void call_or_sleep(c10::function_ref<void()> call);

/// Lets go of the GIL for a scope.
class ReleasedGil {
 public:
  ReleasedGil() = default;
  ~ReleasedGil();
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;

 private:
  PyThreadState* thread_ = PyEval_SaveThread();
};

/// Takes the GIL for a scope, on any thread.
class HeldGil {
 public:
  HeldGil();
  ~HeldGil() { PyGILState_Release(state_); }
  HeldGil(const HeldGil&) = delete;
  HeldGil& operator=(const HeldGil&) = delete;

 private:
  PyGILState_STATE state_;
};

void run_without_gil(c10::function_ref<void()> body);

/// Returns `body()`, which runs without the GIL, and then gives its warnings to Python.
template <class Body>
auto without_gil(const Body& body) {
  using Result = std::decay_t<decltype(body())>;
  if constexpr (std::is_void_v<Result>) {
    run_without_gil(body);
  } else {
    std::optional<Result> result;
    run_without_gil([&] { result.emplace(body()); });
    return *std::move(result);
  }
}

}  // namespace taper::python
