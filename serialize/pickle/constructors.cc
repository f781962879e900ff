// Stand-ins for Python's standard library.
#include "taper/serialize/pickle/constructors.h"

#include <filesystem>

namespace torch::serialize::detail {
namespace {

using c10::impl::GenericDict;
using c10::impl::GenericList;

// An argument may hold the first entries, as a dict or as pairs. That of a defaultdict does not.
IValue make_dict(const Call& call) {
  const IValue first = call.arguments.empty() ? IValue() : call.arguments[0];
  const GenericDict dict = first.isGenericDict() ? first.toGenericDict() : GenericDict();
  if (first.isList()) {
    for (const IValue& pair : first.toList()) add_pairs(dict, elements(pair));
  }
  add_pairs(dict, call.items);
  return dict;
}

IValue make_list(const Call& call) {
  const GenericList list = call.arguments.empty() ? GenericList() : elements(call.arguments[0]);
  for (const IValue& item : call.items) list.push_back(item);
  return list;
}

IValue make_namespace(const Call& call) {
  return call.state.isNone() ? GenericDict() : call.state.toGenericDict();
}

IValue make_complex(const Call& call) {
  return complex<double>(call.arguments[0].toDouble(), call.arguments[1].toDouble());
}

IValue make_bytes(const Call& call) {
  return call.arguments.empty() ? std::string() : call.arguments[0].toStringRef();
}

// Protocol 2 has no bytes, so it writes them as the characters below 256.
IValue encode_latin1(const Call& call) {
  TORCH_CHECK(call.arguments[1].toStringRef() == "latin1", "the codec is not latin1");
  const std::string& text = call.arguments[0].toStringRef();
  std::string bytes;
  for (size_t i = 0; i < text.size(); ++i) {
    const auto lead = static_cast<uint8_t>(text[i]);
    TORCH_CHECK(lead < 0x80 || (lead >> 1 == 0x61 && i + 1 < text.size()), "a byte is above 255");
    bytes += static_cast<char>(lead < 0x80 ? lead : lead << 6 | (text[++i] & 0x3f));
  }
  return bytes;
}

IValue make_path(const Call& call) {
  std::filesystem::path path;
  for (const IValue& part : call.arguments) path /= part.toStringRef();
  return path.string();
}

}  // namespace

Constructor find_constructor(std::string_view name) {
  if (name.starts_with("torch.")) return find_torch_constructor(name);
  if (name.starts_with("numpy.")) return find_numpy_constructor(name);
  if (name.starts_with("pathlib.") && name.ends_with("Path")) return make_path;
  for (const std::string_view module : {"__builtin__.", "builtins."}) {
    if (name.starts_with(module)) name.remove_prefix(module.size());
  }
  static constexpr std::pair<std::string_view, Constructor> kTable[] = {
      {"collections.OrderedDict", make_dict},
      {"collections.defaultdict", make_dict},
      {"collections.Counter", make_dict},
      {"collections.deque", make_list},
      {"set", make_list},
      {"frozenset", make_list},
      {"argparse.Namespace", make_namespace},
      {"types.SimpleNamespace", make_namespace},
      {"complex", make_complex},
      {"bytes", make_bytes},
      {"bytearray", make_bytes},
      {"_codecs.encode", encode_latin1},
  };
  for (const auto& [known, constructor] : kTable) {
    if (known == name) return constructor;
  }
  return nullptr;
}

GenericList elements(const IValue& sequence) {
  return sequence.isTuple() ? GenericList(sequence.toTupleRef().elements().vec())
                            : sequence.toList();
}

DimVector integers(const IValue& sequence) {
  DimVector result;
  for (const IValue& element : elements(sequence)) result.push_back(element.toInt());
  return result;
}

void add_pairs(const GenericDict& dict, const GenericList& items) {
  TORCH_CHECK(items.size() % 2 == 0, "a key of a dict has no value");
  for (size_t i = 0; i < items.size(); i += 2) {
    // A NaN equals no key but hashes like every other, so many would take quadratic time.
    const IValue& key = items[i];
    TORCH_CHECK(key == items.get(i), "a key of a dict is NaN");
    dict.insert_or_assign(key, std::move(items[i + 1]));
  }
}

}  // namespace torch::serialize::detail
