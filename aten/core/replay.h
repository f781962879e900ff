#pragma once

#include <cstddef>
#include <cstdint>
#include <mutex>
#include <vector>

#include "taper/aten/core/generator.h"

namespace at {

/// The state of the generator at each draw that a stretch of code made.
using DrawLog = std::vector<Generator>;

/// One run of a stretch of code that must give the same results when it runs again.
///
/// Each draw is logged as it happens, and not one state at the start, so it does not matter which
/// generators the code uses or what other threads draw from them meanwhile.
class Take {
 public:
  enum Kind : uint8_t { kFirst, kRepeat };

  /// For as long as it lives, this thread's draws are added to `log`, or repeated from it.
  Take(Kind kind, DrawLog& log);
  ~Take();
  Take(const Take&) = delete;
  Take& operator=(const Take&) = delete;

  /// Whether this thread is repeating ops, which must then leave running statistics alone.
  static bool is_repeating() { return innermost_repeat() != nullptr; }

  /// This thread's innermost take, or null.
  static Take*& current();

 private:
  friend class Draw;

  static Take* innermost_repeat();

  Kind kind_;
  DrawLog& log_;
  size_t position_ = 0;
  Take* outer_;
};

/// Exclusive use of a generator for one kernel. Every random kernel goes through this.
class Draw {
 public:
  explicit Draw(Generator generator);

  /// The generator that was given, or its stand-in during a repeat.
  const Generator& generator() const { return generator_; }

 private:
  Generator generator_;
  std::unique_lock<std::mutex> lock_;
};

}  // namespace at
