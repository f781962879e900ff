#pragma once

#include <memory>
#include <string>

namespace torch::autograd {

/// The calls that a thread was in at one moment. Names are looked up only when it is printed.
class CallStack {
 public:
  static CallStack current();

  /// One line for each call, from the innermost outside Taper. A line has the function and, if the
  /// program has debug information, the file and line number.
  std::string to_string() const;

 private:
  struct Frames;

  std::shared_ptr<const Frames> frames_;
};

}  // namespace torch::autograd
