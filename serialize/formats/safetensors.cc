#include "taper/serialize/formats/safetensors.h"

#include <absl/crc/crc32c.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>

#include <algorithm>
#include <map>
#include <nlohmann/json.hpp>

#include "taper/aten/core/parallel.h"
#include "taper/aten/ops/functions.h"
#include "taper/serialize/io/limits.h"
#include "taper/serialize/io/tensor_bytes.h"
#include "taper/serialize/io/text.h"
#include "taper/serialize/pickle/dtype_names.h"
#include "taper/serialize/pickle/reader.h"
#include "taper/serialize/pickle/writer.h"

namespace torch::serialize::detail {
namespace {

using Json = nlohmann::json;

constexpr char kMetadata[] = "__metadata__";
constexpr char kVersion[] = "taper_version";
constexpr char kStructure[] = "taper_structure";
constexpr char kFingerprint[] = "taper_fingerprint";

// A tensor of the header. Its bytes are [begin, end) of those that follow the header.
struct Entry {
  std::string name;
  ScalarType dtype;
  DimVector sizes;
  int64_t begin, end;
  Storage bytes{};
};

// The parser has no limit of its own, and would take dozens of bytes for each bracket.
void check_nesting(std::string_view json) {
  int depth = 0;
  bool in_string = false;
  for (size_t i = 0; i < json.size(); ++i) {
    if (json[i] == '\\')
      ++i;
    else if (json[i] == '"')
      in_string = !in_string;
    else if (!in_string && (json[i] == '[' || json[i] == '{'))
      ++depth;
    else if (!in_string && (json[i] == ']' || json[i] == '}'))
      --depth;
    TORCH_CHECK(depth <= kMaxNesting, "its header nests deeper than the limit of ", kMaxNesting);
  }
}

DimVector counts(const std::string& name, const Json& fields, const char* key) {
  const auto is_count = [](const Json& number) {
    return number.is_number_unsigned() && number.get<uint64_t>() <= INT64_MAX;
  };
  const auto list = fields.find(key);
  TORCH_CHECK(
      list != fields.end() && list->is_array() && std::all_of(list->begin(), list->end(), is_count),
      "its header is damaged: ", quote(name), " has no valid ", key);
  DimVector result;
  for (const Json& number : *list) result.push_back(number.get<int64_t>());
  return result;
}

Entry parse_entry(const std::string& name, const Json& fields) {
  const DimVector sizes = counts(name, fields, "shape");
  const DimVector range = counts(name, fields, "data_offsets");
  const std::string dtype = fields.value("dtype", "");
  const DtypeNames* names = find_dtype(&DtypeNames::safetensors, dtype);
  TORCH_CHECK(names, quote(name), " has the dtype ", quote(dtype), ", which Taper lacks");
  int64_t bytes = 0;
  TORCH_CHECK(
      !__builtin_mul_overflow(checked_numel("load", sizes), elementSize(names->dtype), &bytes) &&
          range.size() == 2 && range[1] - range[0] == bytes,
      "its header is damaged: the offsets ", IntArrayRef(range), " of ", quote(name),
      " do not fit its sizes ", IntArrayRef(sizes));
  return {name, names->dtype, sizes, range[0], range[1]};
}

// The entries in the order of their bytes, which must be all `size` of them, each used once.
std::vector<Entry> parse_entries(const Json& header, int64_t size) {
  std::vector<Entry> entries;
  for (const auto& [name, fields] : header.items()) {
    if (name != kMetadata) entries.push_back(parse_entry(name, fields));
  }
  std::ranges::stable_sort(entries, {}, [](const Entry& e) { return std::pair(e.begin, e.end); });
  int64_t end = 0;
  for (const Entry& entry : entries) {
    TORCH_CHECK(entry.begin == end, "its header is damaged: ", quote(entry.name),
                " does not begin where the tensor before it ends");
    end = entry.end;
  }
  TORCH_CHECK(end <= size, "it is cut short: its tensors need ", end, " bytes, but it has ", size);
  TORCH_CHECK(end == size, "it is damaged: ", size - end, " bytes follow its last tensor");
  return entries;
}

// Older writers did not pad the header, and a misaligned tensor needs memory of its own.
void read_bytes(const Source& source, uint64_t start, std::vector<Entry>& entries) {
  std::vector<const Entry*> unread;
  for (Entry& entry : entries) {
    const size_t offset = start + entry.begin, count = entry.end - entry.begin;
    if (offset % elementSize(entry.dtype) == 0) entry.bytes = source.lend(offset, count);
    if (entry.bytes) continue;
    entry.bytes = Storage(count, GetCPUAllocator());
    unread.push_back(&entry);
  }
  const int64_t size = entries.empty() ? 0 : entries.back().end;
  const int64_t grain = source.is_thread_safe() ? int64_t{4} << 20 : size;
  parallel_for(0, size, grain, [&](int64_t first, int64_t last) {
    for (const Entry* entry : unread) {
      const int64_t from = std::max(first, entry->begin), to = std::min(last, entry->end);
      if (from >= to) continue;
      source.read(start + from,
                  static_cast<char*>(entry->bytes.mutable_data()) + (from - entry->begin),
                  to - from);
    }
  });
}

IValue flat_dict(std::vector<Entry>& entries, Device device) {
  const c10::impl::GenericDict dict;
  for (Entry& entry : entries) {
    if (entry.dtype == kBool) normalize_bools(entry.bytes);
    dict.insert(entry.name,
                Tensor(wrap_storage(moved(std::exchange(entry.bytes, {}), device), entry.dtype,
                                    {entry.sizes, dense_strides(entry.sizes)})));
  }
  return dict;
}

// A script that converts the tensors may keep the metadata, whose structure then describes others.
std::string fingerprint(const Json& header) {
  absl::crc32c_t sum{};
  for (const auto& [name, fields] : header.items()) {
    if (name == kMetadata) continue;
    sum = absl::ExtendCrc32c(sum, Json{name, fields.at("dtype"), fields.at("shape")}.dump());
  }
  return absl::StrCat(sum);
}

IValue structured(const std::vector<Entry>& entries, const std::string& base64,
                  std::optional<Device> device, Budget budget) {
  std::string pickle;
  TORCH_CHECK(absl::Base64Unescape(base64, &pickle), "its ", kStructure, " is damaged");
  std::map<std::string_view, Storage> storages;
  for (const Entry& entry : entries) storages[entry.name] = entry.bytes;
  const auto load_storage = [&](const std::string& name) {
    TORCH_CHECK(storages.contains(name), "it is damaged: the tensor ", quote(name), " is missing");
    return storages[name];
  };
  return read_pickle(pickle, {load_storage, nullptr, device, budget});
}

bool has_safetensors_name(ScalarType dtype) {
  const DtypeNames* names = find_dtype(dtype);
  return names != nullptr && !names->safetensors.empty();
}

// Whether the header alone describes `value`.
bool is_flat(const IValue& value) {
  return value.isGenericDict() && std::ranges::all_of(value.toGenericDict(), [](const auto& entry) {
           if (!entry.key().isString() || entry.key() == "" || !entry.value().isTensor())
             return false;
           const Tensor& tensor = entry.value().toTensor();
           return has_safetensors_name(tensor.scalar_type()) && !tensor.is_encoded();
         });
}

// A dtype that the format lacks is listed as its parts: two reals, or bytes.
Json describe(const Tensor& tensor, size_t begin) {
  ScalarType dtype = tensor.scalar_type();
  std::vector<int64_t> sizes = tensor.sizes().vec();
  if (!has_safetensors_name(dtype)) {
    dtype = isComplexType(dtype) ? toRealValueType(dtype) : kByte;
    sizes.push_back(static_cast<int64_t>(tensor.itemsize() / elementSize(dtype)));
  }
  return {{"dtype", find_dtype(dtype)->safetensors},
          {"shape", sizes},
          {"data_offsets", {begin, begin + tensor.nbytes()}}};
}

// What the reader will make of a tensor's bytes, for the pickle. It has no memory.
Tensor as_read(const Tensor& tensor) {
  alignas(16) static char nothing;
  return wrap_storage({DataPtr(&nothing, kCPU), tensor.nbytes()}, tensor.scalar_type(),
                      {DimVector(tensor.sizes()), dense_strides(tensor.sizes())});
}

}  // namespace

Contents read_safetensors(const Source& source, std::optional<Device> device) try {
  uint64_t length = 0;
  source.read(0, &length, sizeof(length));
  TORCH_CHECK(length <= kMaxHeaderBytes, "its header has ", length, " bytes, and the limit is ",
              kMaxHeaderBytes);
  const uint64_t start = sizeof(length) + length;
  TORCH_CHECK(start <= source.size(), "it is cut short, within its header");
  const std::string text = source.read(sizeof(length), length);
  check_nesting(text);
  const Json header = Json::parse(text);
  const Json metadata = header.value(kMetadata, Json());
  if (metadata.contains(kVersion)) check_format_version(metadata[kVersion].get<std::string>());

  std::vector<Entry> entries = parse_entries(header, static_cast<int64_t>(source.size() - start));
  read_bytes(source, start, entries);
  if (!metadata.contains(kFingerprint) || metadata[kFingerprint] != fingerprint(header)) {
    return {flat_dict(entries, device.value_or(kCPU))};
  }
  return {structured(entries, metadata.at(kStructure), device, Budget(source.size()))};
} catch (const Json::exception& error) {
  TORCH_CHECK(false, "its header is damaged: ", quote(error.what()));
}

void write_safetensors(const Contents& contents, Sink& sink) {
  std::vector<std::pair<std::string, Tensor>> tensors;
  const std::string pickle =
      write_pickle(contents.value, [&](const std::string& path, const Tensor& tensor) {
        tensors.emplace_back(path, tensor);
        return Stored{path, as_read(tensor)};
      });
  // The widest elements go first, so that all are aligned.
  std::ranges::stable_sort(tensors, std::greater(),
                           [](const auto& named) { return named.second.itemsize(); });

  Json header = {{kMetadata, {{"format", "pt"}, {kVersion, std::to_string(kFormatVersion)}}}};
  size_t offset = 0;
  for (const auto& [name, tensor] : tensors) {
    TORCH_CHECK(is_utf8(name), "the name ", quote(name), " is not UTF-8, as safetensors requires");
    TORCH_CHECK(!header.contains(name), "the name ", quote(name), " is taken twice in the file");
    header[name] = describe(tensor, offset);
    offset += tensor.nbytes();
  }
  if (!is_flat(contents.value)) {
    header[kMetadata][kStructure] = absl::Base64Escape(pickle);
    header[kMetadata][kFingerprint] = fingerprint(header);
  }
  std::string text = header.dump();
  text.append(-text.size() % 8, ' ');
  const uint64_t length = text.size();
  TORCH_CHECK(length <= kMaxHeaderBytes, "the header would pass the limit of ", kMaxHeaderBytes,
              " bytes; use a name that ends in .pt");

  sink.write({reinterpret_cast<const char*>(&length), sizeof(length)});
  sink.write(text);
  for (const auto& [name, tensor] : tensors) {
    const Tensor plain = tensor.contiguous().cpu();
    sink.write({static_cast<const char*>(plain.const_data_ptr()), plain.nbytes()});
  }
}

}  // namespace torch::serialize::detail
