#pragma once

#include <functional>
#include <string>
#include <type_traits>
#include <vector>

#include "taper/serialize/serialize.h"

namespace torch::serialize {

/// All that a run needs to resume, for `torch::save` and `torch::load`: one file, and a load that
/// changes every part or none. Python sees a dict of the parts by their names.
///
///     Checkpoint run;
///     run.add("model", model).add("optimizer", optimizer).add("step", step);
///     torch::save(run, "run.pt");
class Checkpoint {
 public:
  /// Adds something that `torch::save` takes, which must outlive the checkpoint. A defined tensor,
  /// or a list that is not empty, is loaded in place and must have the saved sizes.
  template <class T>
  Checkpoint& add(std::string name, T& part) {
    return add({std::move(name), [&part] { return detail::to_value(part); },
                [&part](const InputArchive& archive, const std::string& key) {
                  load_part(archive, key, part);
                },
                [&part] { return snapshot(part); }});
  }

  void save(OutputArchive& archive) const;
  /// The file may have other parts too.
  void load(InputArchive& archive) const;

 private:
  using Undo = std::function<void()>;

  struct Part {
    std::string name;
    std::function<IValue()> save;
    std::function<void(const InputArchive& archive, const std::string& key)> load;
    std::function<Undo()> snapshot;
  };

  Checkpoint& add(Part part);

  static void load_part(const InputArchive& archive, const std::string& key, Tensor& tensor);
  static void load_part(const InputArchive& archive, const std::string& key,
                        std::vector<Tensor>& tensors);
  template <class T>
  static void load_part(const InputArchive& archive, const std::string& key, T& part) {
    detail::read_part(archive, key, part);
  }

  // The values of tensors are the archive's to put back.
  template <class T>
  static Undo snapshot(T& part) {
    if constexpr (detail::kReadsKeys<T> || std::is_same_v<std::remove_const_t<T>, Generator>) {
      return [&part, saved = std::vector{detail::to_value(part)}] {
        detail::read_part(InputArchive(saved), "0", part);
      };
    } else {
      return [&part, before = part] { part = before; };
    }
  }

  std::vector<Part> parts_;
};

}  // namespace torch::serialize
