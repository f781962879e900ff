#include "taper/autograd/call_stack.h"

#include <algorithm>
#include <ranges>
#include <stacktrace>

namespace torch::autograd {
namespace {

constexpr size_t kMostCaptured = 48, kMostShown = 12;

bool is_below_the_api(const std::stacktrace_entry& call) {
  const std::string function = call.description(), file = call.source_file();
  std::string name = function.substr(0, function.find_first_of("(<"));
  name.erase(0, name.rfind(' ') + 1);  // A template's return type.
  // With debug information, a function may come without its namespace.
  return function.empty() || name.starts_with("at::") || name.starts_with("torch::autograd::") ||
         file.starts_with("aten/") || file.starts_with("autograd/") ||
         file.contains("/bin/aten/") || file.contains("/bin/autograd/");
}

}  // namespace

struct CallStack::Frames {
  std::stacktrace calls;
};

CallStack CallStack::current() {
  CallStack stack;
  stack.frames_ =
      std::make_shared<const Frames>(Frames{std::stacktrace::current(1, kMostCaptured)});
  return stack;
}

std::string CallStack::to_string() const {
  std::string text;
  if (!frames_) return text;
  for (const std::stacktrace_entry& call :
       frames_->calls | std::views::drop_while(is_below_the_api) | std::views::take(kMostShown)) {
    const std::string function = call.description();
    if (function.empty()) continue;
    text += (text.empty() ? "    " : "\n    ") + function;
    if (call.source_line() != 0) {
      text += " at " + call.source_file() + ":" + std::to_string(call.source_line());
    }
    if (function == "main") break;
  }
  return text.empty() ? "    (unknown; build the program with -g and do not strip it)" : text;
}

}  // namespace torch::autograd
