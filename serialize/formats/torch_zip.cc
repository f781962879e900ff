#include "taper/serialize/formats/torch_zip.h"

#include <map>
#include <utility>

#include "taper/serialize/formats/script_classes.h"
#include "taper/serialize/io/tensor_bytes.h"
#include "taper/serialize/io/text.h"
#include "taper/serialize/io/zip.h"
#include "taper/serialize/pickle/reader.h"
#include "taper/serialize/pickle/writer.h"

namespace torch::serialize::detail {
namespace {

constexpr std::string_view kPickle = "data.pkl";
constexpr char kVersionRecord[] = "taper/version";
constexpr char kBuffersRecord[] = "taper/buffers.pkl";

// The records are in one folder, which has the name that the file had when it was written.
std::string find_folder(const ZipReader& zip) {
  const std::vector<std::string> names = zip.names();
  for (const std::string& name : names) {
    const size_t start = name.find('/') + 1;
    if (name.substr(start) == kPickle) return name.substr(0, start);
  }
  TORCH_CHECK(false, "it is a zip archive of ", quote(names),
              ", not a checkpoint; if a checkpoint is inside, unpack it first");
}

ZipRecord text_record(std::string_view name, std::string_view text) {
  return {str("archive/", name), text.size(), [bytes = storage_of(text)] { return bytes; }};
}

}  // namespace

Contents read_torch_zip(const Source& source, std::optional<Device> device) {
  Budget budget(source.size());
  const ZipReader zip(source, budget);
  const std::string folder = find_folder(zip);
  const auto has = [&](const char* name) { return zip.contains(folder + name); };
  const auto read = [&](std::string_view name) {
    return zip.read(str(folder, name), kMaxPickleBytes);
  };
  if (has(kVersionRecord)) check_format_version(text_of(read(kVersionRecord)));
  TORCH_CHECK(!has("byteorder") || text_of(read("byteorder")) == "little",
              "it was written on a big-endian machine; load and save it in Python on this one");

  ScriptClasses classes(zip, folder + "code/");
  const PickleContext context{
      .load_storage = [&](const std::string& key) { return zip.read(folder + "data/" + key); },
      .describe = [&](ivalue::Object& object) { classes.describe(object); },
      .device = device,
      .budget = budget};
  Contents contents{read_pickle(text_of(read(kPickle)), context)};
  if (has(kBuffersRecord)) {
    contents.buffers =
        read_pickle(text_of(read(kBuffersRecord)), context).to<std::vector<std::string>>();
  }
  return contents;
}

void write_torch_zip(const Contents& contents, Sink& sink) {
  // Python gives a storage one dtype, so one that is seen as two is written twice.
  std::map<std::pair<const StorageImpl*, ScalarType>, std::string> keys;
  std::vector<ZipRecord> storages;
  const auto store = [&](const std::string& /*path*/, const Tensor& tensor) {
    const Storage& storage = tensor.storage();
    const auto [entry, is_new] = keys.try_emplace(
        {storage.unsafeGetStorageImpl(), tensor.scalar_type()}, std::to_string(keys.size()));
    if (is_new) {
      storages.push_back({"archive/data/" + entry->second,
                          storage.nbytes() - storage.nbytes() % tensor.itemsize(),
                          [storage] { return moved(storage, kCPU); }});
    }
    return Stored{entry->second, tensor};
  };

  std::vector<ZipRecord> records = {
      text_record(kPickle, write_pickle(contents.value, store)), text_record("byteorder", "little"),
      text_record("version", "3\n"), text_record(kVersionRecord, std::to_string(kFormatVersion))};
  if (!contents.buffers.empty()) {
    records.push_back(text_record(kBuffersRecord, write_pickle(contents.buffers, store)));
  }
  records.insert(records.end(), storages.begin(), storages.end());
  write_zip(records, sink);
}

}  // namespace torch::serialize::detail
