#pragma once

#include <cstddef>
#include <functional>
#include <iosfwd>
#include <memory>
#include <string>
#include <utility>

#include "taper/aten/ops/ivalue.h"

namespace torch::jit {

/// LibTorch's archives keep their generated code in one of these. Taper's have no code.
struct CompilationUnit {};

}  // namespace torch::jit

namespace torch::serialize {

/// Collects named values for a file. It shares the tensors that it is given, and reads them when it
/// is saved.
class OutputArchive final {
 public:
  /// Takes `count` bytes, and returns how many it wrote.
  using WriteFunction = std::function<size_t(const void* bytes, size_t count)>;

  OutputArchive();
  explicit OutputArchive(const std::shared_ptr<jit::CompilationUnit>& unused);
  /// An archive that is `value`, and has no keys to write to.
  static OutputArchive of(IValue value);

  OutputArchive(OutputArchive&& other) noexcept;
  OutputArchive& operator=(OutputArchive&& other) noexcept;
  ~OutputArchive();

  /// Each stores a value under `key`, in place of any other.
  void write(const std::string& key, const IValue& value);
  void write(const std::string& key, const Tensor& tensor, bool is_buffer = false);
  void write(const std::string& key, const OutputArchive& nested);
  template <class... Ts>
  void operator()(Ts&&... arguments) {
    write(std::forward<Ts>(arguments)...);
  }

  /// Stores each value of `nested` under `prefix`, a dot and its key, as a state dict does.
  void write_flat(const std::string& prefix, const OutputArchive& nested);

  /// Replaces a file atomically. It gets safetensors if its name ends so, and otherwise, like a
  /// stream or a function, PyTorch's zip format.
  void save_to(const std::string& filename) const;
  void save_to(std::ostream& stream) const;
  void save_to(const WriteFunction& function) const;

  /// All that it holds.
  const IValue& value() const { return value_; }

  static std::shared_ptr<jit::CompilationUnit> compilation_unit();

 private:
  ivalue::Object& entries() const;

  IValue value_;
};

}  // namespace torch::serialize
