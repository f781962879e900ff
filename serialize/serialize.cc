#include "taper/serialize/serialize.h"

#include <absl/strings/str_cat.h>

#include <mutex>
#include <utility>

#include "taper/serialize/formats/file.h"

namespace torch {
namespace serialize {

OutputArchive& operator<<(OutputArchive& archive, const Tensor& tensor) {
  archive.write("0", tensor);
  return archive;
}

InputArchive& operator>>(InputArchive& archive, Tensor& tensor) {
  archive.read("0", tensor);
  return archive;
}

namespace detail {

IValue to_value(const Generator& generator) {
  const std::lock_guard lock(generator.mutex());
  return generator.get_state();
}

// As the pickle reader gives what an Int cannot hold, such as a random seed.
IValue to_value(uint64_t number) {
  return std::in_range<int64_t>(number) ? IValue(number) : absl::StrCat("0x", absl::Hex(number));
}

void read_generator(const InputArchive& archive, const std::string& key,
                    const Generator& generator) {
  const auto state = archive.get<Tensor>(key);
  if (!state.defined()) archive.fail(key, "is None, not the state of a generator");
  const std::lock_guard lock(generator.mutex());
  generator.set_state(state.cpu());
}

void read_tensors(const InputArchive& list, std::vector<Tensor>& tensors, size_t first) {
  std::vector<Tensor> loaded = tensors;
  loaded.resize(first + list.keys().size());
  for (size_t i = first; i < loaded.size(); ++i) list.read(std::to_string(i - first), loaded[i]);
  tensors = std::move(loaded);
}

void load_whole(InputArchive& archive, function_ref<void(OutputArchive&)> save,
                function_ref<void(InputArchive&)> load) {
  OutputArchive before;
  save(before);
  try {
    archive.transact([&] {
      load(archive);
      archive.check_missing();
    });
  } catch (...) {
    InputArchive saved(before.value());
    load(saved);
    throw;
  }
}

}  // namespace detail
}  // namespace serialize

std::vector<char> pickle_save(const IValue& value) {
  return serialize::detail::write_bytes({value});
}

IValue pickle_load(const std::vector<char>& data) {
  serialize::InputArchive archive;
  archive.load_from(data.data(), data.size());
  return archive.value();
}

}  // namespace torch
