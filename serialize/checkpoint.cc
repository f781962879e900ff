#include "taper/serialize/checkpoint.h"

#include <algorithm>
#include <utility>

namespace torch::serialize {

Checkpoint& Checkpoint::add(Part part) {
  TORCH_CHECK(std::ranges::find(parts_, part.name, &Part::name) == parts_.end(),
              "Checkpoint: it already has a part named '", part.name, "'");
  parts_.push_back(std::move(part));
  return *this;
}

void Checkpoint::save(OutputArchive& archive) const {
  for (const Part& part : parts_) archive.write(part.name, part.save());
}

void Checkpoint::load(InputArchive& archive) const {
  // Only the parts that a failed load has reached are put back.
  size_t reached = parts_.size();
  const auto load_parts = [&](const InputArchive& from) {
    const size_t count = std::exchange(reached, 0);
    while (reached < count) {
      const Part& part = parts_[reached++];
      part.load(from, part.name);
    }
  };
  detail::load_whole(archive, [&](OutputArchive& before) { save(before); }, load_parts);
}

}  // namespace torch::serialize
