#pragma once

#include <functional>
#include <string>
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
  /// Adds something that `torch::save` takes, which must outlive the checkpoint.
  template <class T>
  Checkpoint& add(std::string name, T& part) {
    return add({std::move(name), [&part] { return detail::to_value(part); },
                [&part](const InputArchive& archive, const std::string& key) {
                  detail::read_part(archive, key, part);
                }});
  }

  void save(OutputArchive& archive) const;
  /// The file may have other parts too.
  void load(InputArchive& archive) const;

 private:
  struct Part {
    std::string name;
    std::function<IValue()> save;
    std::function<void(const InputArchive& archive, const std::string& key)> load;
  };

  Checkpoint& add(Part part);

  std::vector<Part> parts_;
};

}  // namespace torch::serialize
