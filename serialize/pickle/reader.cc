#include "taper/serialize/pickle/reader.h"

#include <absl/strings/escaping.h>
#include <absl/strings/str_cat.h>
#include <absl/strings/strip.h>

#include <algorithm>
#include <bit>
#include <map>
#include <unordered_map>

#include "taper/aten/core/context.h"
#include "taper/serialize/io/tensor_bytes.h"
#include "taper/serialize/io/text.h"
#include "taper/serialize/pickle/constructors.h"
#include "taper/serialize/pickle/dtype_names.h"
#include "taper/serialize/pickle/syntax.h"

namespace torch::serialize::detail {
namespace {

using c10::impl::GenericDict;
using c10::impl::GenericList;
using Kind = PickleNode::Kind;

// An integer too large for an Int, such as a seed, keeps its value as hexadecimal text.
IValue long_integer(std::string_view bytes) {
  const bool is_negative = !bytes.empty() && (bytes.back() & 0x80) != 0;
  if (bytes.size() <= sizeof(int64_t)) {
    int64_t value = is_negative ? -1 : 0;
    bytes.copy(reinterpret_cast<char*>(&value), bytes.size());
    return value;
  }
  TORCH_CHECK(!is_negative, "it holds an integer below -2^63");
  if (bytes.back() == 0) bytes.remove_suffix(1);
  return "0x" + absl::BytesToHexString(std::string(bytes.rbegin(), bytes.rend()));
}

// A class or function is only ever a name, but dtypes and storage classes are constants.
IValue constant(const std::string& name) {
  if (name == "torch.storage.UntypedStorage") return kByte;
  if (std::string_view member = name; absl::ConsumePrefix(&member, "torch.")) {
    for (const auto column : {&DtypeNames::python, &DtypeNames::storage_class}) {
      if (const DtypeNames* row = find_dtype(column, member)) return row->dtype;
    }
  }
  return name;
}

Device device_or_cpu(const std::string& location) {
  if (location == "cpu") return kCPU;
  try {
    const Device saved(location);
    if (std::max<int>(saved.index(), 0) < available_devices(saved.type())) return saved;
  } catch (const Error&) {  // A kind of device that Taper has never heard of is absent too.
  }
  return kCPU;
}

[[noreturn]] void refuse(const std::string& name, const PickleNode& call) {
  const auto is_children = [](const PickleNode* key) { return key->bytes == "_modules"; };
  TORCH_CHECK(call.state == nullptr || std::ranges::none_of(call.state->items, is_children),
              "it holds a whole pickled model, a ", quote(name),
              ", which only its Python code can rebuild; in Python, save model.state_dict()");
  TORCH_CHECK(false, "it holds a Python object made by ", quote(name),
              ", and Taper runs nothing from a file; in Python, save it again with only tensors, "
              "numbers, strings, lists and dicts");
}

class Reader {
 public:
  explicit Reader(const PickleContext& context) : context_(context) {}

  // Containers are built anew wherever they appear, so the result has no cycles. Tensors are built
  // once, so tied ones stay tied.
  IValue value(const PickleNode& node, int depth) {
    constexpr int kDepthOfATensor = 8;
    TORCH_CHECK(depth <= kMaxNesting + kDepthOfATensor, "its values contain themselves, or nest ",
                "deeper than the limit of ", kMaxNesting);
    context_.budget.spend_on_values(1);
    context_.budget.spend(node.bytes.size());
    switch (node.kind) {
      case Kind::kNone:
        return {};
      case Kind::kBool:
        return node.number != 0;
      case Kind::kInt:
        return node.number;
      case Kind::kDouble:
        return std::bit_cast<double>(node.number);
      case Kind::kLongInt:
        return long_integer(node.bytes);
      case Kind::kString:
        return node.bytes;
      case Kind::kTuple:
        return ivalue::Tuple::create(items(node, depth));
      case Kind::kList:
        return GenericList(items(node, depth));
      case Kind::kDict: {
        const GenericDict dict;
        add_pairs(dict, GenericList(items(node, depth)));
        return dict;
      }
      case Kind::kGlobal:
        return constant(name_of(node));
      case Kind::kPersistent:
        return storage(elements(value(*node.arguments, depth + 1)));
      case Kind::kCall:
        break;
    }
    if (const auto known = tensors_.find(&node); known != tensors_.end()) return known->second;
    IValue result = call(node, depth);
    if (result.isTensor()) tensors_.emplace(&node, result.toTensor());
    return result;
  }

 private:
  std::vector<IValue> items(const PickleNode& node, int depth) {
    std::vector<IValue> values;
    for (const PickleNode* item : node.items) values.push_back(value(*item, depth + 1));
    return values;
  }

  std::string name_of(const PickleNode& node) const {
    TORCH_CHECK(node.kind == Kind::kGlobal, "it calls the result of a call, which is not data");
    std::string name = absl::StrCat(node.items[0]->bytes, ".", node.items[1]->bytes);
    context_.budget.spend(name.size());
    return name;
  }

  IValue call(const PickleNode& node, int depth) {
    const std::string name = name_of(*node.callee);
    const Constructor constructor = find_constructor(name);
    if (constructor == nullptr && !name.starts_with("__torch__.")) refuse(name, node);
    const IValue state = node.state != nullptr ? value(*node.state, depth + 1) : IValue();
    if (constructor == nullptr) return script_object(name, state);

    const Call operands{GenericList(items(*node.arguments, depth)), GenericList(items(node, depth)),
                        state, context_.budget};
    try {
      return constructor(operands);
    } catch (Error& error) {
      error.add_context(str("in a call of ", name));
      throw;
    }
  }

  IValue script_object(const std::string& type_name, const IValue& state) const {
    const auto object = make_intrusive<ivalue::Object>();
    object->type_name = type_name;
    if (state.isGenericDict()) {
      object->attributes = state.to<Dict<std::string, IValue>>();
    } else {  // Only the class's own `__setstate__` knows what this means.
      object->attributes.insert("__state__", state);
    }
    if (context_.describe) context_.describe(*object);
    return object;
  }

  // ("storage", storage class, key, device, number of elements)
  Tensor storage(const GenericList& id) {
    TORCH_CHECK(id.size() >= 5 && id[0] == "storage", "it refers to something outside the file");
    TORCH_CHECK(!id[1].isString(), "Taper has no dtype for a ", quote(id[1].toStringRef()));
    const ScalarType dtype = toUnderlying(id[1].toScalarType());
    TORCH_CHECK(find_dtype(dtype) != nullptr, "Taper cannot load tensors of ", dtype);
    const std::string& key = id[2].toStringRef();
    Tensor& stored = storages_[key];
    if (!stored.defined()) {
      const Storage bytes = context_.load_storage(key);
      if (dtype == kBool) normalize_bools(bytes);
      const Device device = context_.device ? *context_.device : device_or_cpu(id[3].toStringRef());
      stored = elements_of(moved(bytes, device), dtype);
    }
    if (stored.scalar_type() == dtype) return stored.detach();
    TORCH_CHECK(dtype != kBool && stored.scalar_type() != kBool, "the storage ", quote(key),
                " is used both as Bool and as another dtype");
    return elements_of(stored.storage(), dtype);
  }

  const PickleContext& context_;
  std::unordered_map<const PickleNode*, Tensor> tensors_;
  std::map<std::string, Tensor> storages_;
};

}  // namespace

IValue read_pickle(std::string_view bytes, const PickleContext& context) {
  const PickleSyntax syntax = parse_pickle(bytes, context.budget);
  return Reader(context).value(*syntax.root, 0);
}

}  // namespace torch::serialize::detail
