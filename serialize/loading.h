#pragma once

#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "taper/serialize/input_archive.h"

namespace torch::serialize::detail {

/// What the archives of one file share: how its tensors get into the program's, and the way back.
///
/// A module's `load` is the user's to override, and may look at what it has read. So writes take
/// effect at once, and a failure undoes them.
class Loading {
 public:
  Loading(std::string name, std::optional<Device> device)
      : name_(std::move(name)), device_(device) {}

  void set_transfer(Transfer transfer) { transfer_ = transfer; }

  [[noreturn]] void fail(const std::string& message) const;

  /// A tensor with the values of `source` that the caller may write to.
  Tensor take(const Tensor& source) const;
  /// See `InputArchive::restore`.
  void restore(const std::string& path, const Tensor& target, const Tensor& source);
  /// Makes `target` an alias of `source`.
  void replace(const Tensor& target, const Tensor& source);

  bool is_in_transaction() const { return log_.has_value(); }
  void note_read(const std::string& path);
  void note_missing(std::string path, const Tensor& target);
  /// See `InputArchive::transact`. `root` is the archive's value, and `root_path` its place.
  IncompatibleKeys transact(function_ref<void()> steps, Refuse refuse, IValue root,
                            std::string root_path);
  /// Runs a part of a transaction, and undoes it if it throws.
  void attempt(function_ref<void()> steps);
  void check_missing() const;

 private:
  struct Write {
    Tensor target, before;
    bool is_in_place;
  };
  struct Log {
    Refuse refuse;
    IValue root;
    std::string root_path;
    std::vector<Write> writes{};
    std::vector<std::pair<std::string, Tensor>> missing{};
    std::unordered_set<std::string> read{};
  };

  bool can_move(const Tensor& source) const;
  void check_fits(const std::string& path, const Tensor& target, const Tensor& source) const;
  void overwrite(const Tensor& target, const Tensor& source);
  std::vector<std::string> missing_keys() const;
  std::vector<std::string> unread_keys() const;
  static void undo(const Write& write);

  std::string name_;
  std::optional<Device> device_;
  Transfer transfer_ = Transfer::kCopy;
  std::optional<Log> log_;
};

}  // namespace torch::serialize::detail
