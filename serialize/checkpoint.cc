#include "taper/serialize/checkpoint.h"

#include <algorithm>
#include <utility>

#include "taper/serialize/io/text.h"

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
  std::vector<Undo> undos;
  for (const Part& part : parts_) {
    if (!archive.contains(part.name)) {
      archive.fail(part.name, "is missing; the file has " + detail::quote(archive.keys()));
    }
    undos.push_back(part.snapshot());
  }
  size_t reached = 0;
  try {
    archive.transact([&] {
      for (const Part& part : parts_) {
        ++reached;
        part.load(archive, part.name);
      }
      archive.check_missing();
    });
  } catch (...) {
    while (reached > 0) undos[--reached]();
    throw;
  }
}

void Checkpoint::load_part(const InputArchive& archive, const std::string& key, Tensor& tensor) {
  tensor.defined() ? archive.restore(key, tensor) : archive.read(key, tensor);
}

void Checkpoint::load_part(const InputArchive& archive, const std::string& key,
                           std::vector<Tensor>& tensors) {
  InputArchive list;
  archive.read(key, list);
  const size_t count = list.keys().size();
  if (tensors.empty()) tensors.resize(count);
  if (count != tensors.size())
    archive.fail(key, str("has ", count, " tensors, not ", tensors.size()));
  for (size_t i = 0; i < count; ++i) load_part(list, std::to_string(i), tensors[i]);
}

}  // namespace torch::serialize
