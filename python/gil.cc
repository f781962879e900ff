#include "taper/python/gil.h"

#include <pybind11/pybind11.h>
#include <unistd.h>

#include <variant>
#include <vector>

#include "taper/aten/core/warning.h"

namespace taper::python {
namespace {

struct WarningList final : c10::WarningHandler {
  void process(const c10::Warning& warning) override { warnings.push_back(warning); }

  std::vector<c10::Warning> warnings;
};

}  // namespace

[[gnu::noinline]] void call_or_sleep(c10::function_ref<void()> call) {
  struct Sleeper {
    ~Sleeper() {
      while (is_unwinding) pause();
    }
    bool is_unwinding = true;
  } sleeper;
  call();
  sleeper.is_unwinding = false;
}

ReleasedGil::~ReleasedGil() {
  call_or_sleep([this] { PyEval_RestoreThread(thread_); });
}

HeldGil::HeldGil() {
  call_or_sleep([this] { state_ = PyGILState_Ensure(); });
}

void run_without_gil(c10::function_ref<void()> body) {
  WarningList list;
  std::exception_ptr thrown;
  {
    const c10::WarningUtils::WarningHandlerGuard guard(&list);
    const ReleasedGil released;
    try {
      body();
    } catch (const std::exception&) {
      thrown = std::current_exception();
    }
  }
  for (const c10::Warning& warning : list.warnings) {
    const bool is_deprecation = std::holds_alternative<c10::DeprecationWarning>(warning.type());
    PyObject* const category = is_deprecation ? PyExc_DeprecationWarning : PyExc_UserWarning;
    if (PyErr_WarnEx(category, warning.msg().c_str(), 1) < 0) throw pybind11::error_already_set();
  }
  if (thrown) std::rethrow_exception(thrown);
}

}  // namespace taper::python
