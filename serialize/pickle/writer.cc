#include "taper/serialize/pickle/writer.h"

#include <absl/strings/str_cat.h>

#include <bit>
#include <utility>

#include "taper/aten/ops/functions.h"
#include "taper/serialize/io/limits.h"
#include "taper/serialize/io/text.h"
#include "taper/serialize/key_table.h"
#include "taper/serialize/pickle/dtype_names.h"
#include "taper/serialize/pickle/opcode.h"

namespace torch::serialize::detail {
namespace {

using enum Opcode;

class Pickler {
 public:
  explicit Pickler(Store store) : store_(store) {}

  std::string pickle(const IValue& root) && {
    emit(kProtocol, uint8_t{2});
    value(root, "", 0);
    emit(kStop);
    return std::move(bytes_);
  }

 private:
  void value(const IValue& value, const std::string& path, int depth) {
    TORCH_CHECK(depth <= kMaxNesting, "the values contain themselves, or nest deeper than the ",
                "limit of ", kMaxNesting);
    TORCH_CHECK(bytes_.size() < kMaxPickleBytes, "what is not in tensors passes the limit of ",
                kMaxPickleBytes, " bytes");
    const auto each_element = [&](const auto& sequence) {
      int64_t index = 0;
      for (const IValue& element : sequence) {
        this->value(element, dotted(path, absl::StrCat(index++)), depth + 1);
      }
    };
    const auto dict = [&](const auto& entries) {
      emit(kEmptyDict);
      marked(kSetItems, [&] {
        for (const auto& entry : entries) {
          const IValue key(entry.key());
          this->value(key, path, depth + 1);
          this->value(entry.value(), dotted(path, key_text(key)), depth + 1);
        }
      });
    };

    if (value.isTensor()) {
      tensor(value.toTensor(), path.empty() ? "0" : path);
    } else if (value.isGenericDict()) {
      dict(value.toGenericDict());
    } else if (value.isObject()) {
      dict(value.toObject()->attributes);
    } else if (value.isTuple()) {
      marked(kTuple, [&] { each_element(value.toTupleRef().elements()); });
    } else if (value.isList()) {
      emit(kEmptyList);
      marked(kAppends, [&] { each_element(value.toList()); });
    } else {
      atom(value);
    }
  }

  void atom(const IValue& value) {
    if (value.isNone()) return emit(kNone);
    if (value.isBool()) return boolean(value.toBool());
    if (value.isInt()) return integer(value.toInt());
    if (value.isDouble()) return real(value.toDouble());
    if (value.isString()) return string(value.toStringRef());
    if (value.isDevice()) return call("torch", "device", [&] { text(value.toDevice().str()); });
    call("__builtin__", "complex", [&] {
      real(value.toComplexDouble().real());
      real(value.toComplexDouble().imag());
    });
  }

  void tensor(const Tensor& original, const std::string& path) {
    if (!original.defined()) return emit(kNone);
    TORCH_CHECK(!original.is_mkldnn(), quote(path), " is an mkldnn tensor; save its to_dense()");
    TORCH_CHECK(original.device().type() != kMeta, quote(path),
                " is on the meta device, and has no values");
    const Tensor plain = original.detach();
    if (plain.is_quantized()) return quantized(plain, path);
    if (!plain.is_encoded()) return strided(plain, path, original.requires_grad());
    if (!original.requires_grad()) return sparse(plain, path);
    call("torch._utils", "_rebuild_parameter", [&] {
      sparse(plain, path);
      gradient_fields(true);
    });
  }

  void strided(const Tensor& tensor, const std::string& path, bool requires_grad = false) {
    const DtypeNames* names = find_dtype(tensor.scalar_type());
    TORCH_CHECK(names, quote(path), " has the dtype ", tensor.scalar_type(),
                ", which no file holds");
    const bool is_typed = !names->storage_class.empty();
    call("torch._utils", is_typed ? "_rebuild_tensor_v2" : "_rebuild_tensor_v3", [&] {
      window(tensor.resolve_conj().resolve_neg(), path, names->storage_class);
      gradient_fields(requires_grad);
      if (!is_typed) global("torch", names->python);
    });
  }

  void quantized(const Tensor& tensor, const std::string& path) {
    call("torch._utils", "_rebuild_qtensor", [&] {
      window(tensor.int_repr(), path, find_dtype(tensor.scalar_type())->storage_class);
      marked(kTuple, [&] {
        if (tensor.qscheme() == kPerTensorAffine) {
          global("torch", "per_tensor_affine");
          real(tensor.q_scale());
          integer(tensor.q_zero_point());
        } else {
          global("torch", "per_channel_affine");
          strided(tensor.q_per_channel_scales(), dotted(path, "scales"));
          strided(tensor.q_per_channel_zero_points(), dotted(path, "zero_points"));
          integer(tensor.q_per_channel_axis());
        }
      });
      gradient_fields(false);
    });
  }

  void sparse(const Tensor& tensor, const std::string& path) {
    const auto part = [&](const char* name, const Tensor& numbers) {
      strided(numbers.contiguous(), dotted(path, name));
    };
    const bool is_coo = tensor.is_sparse();
    call("torch._utils", "_rebuild_sparse_tensor", [&] {
      call("torch.serialization", "_get_layout",
           [&] { text(is_coo ? "torch.sparse_coo" : "torch.sparse_csr"); });
      marked(kTuple, [&] {
        if (is_coo) {
          part("indices", tensor._indices());
          part("values", tensor._values());
        } else {
          part("crow_indices", tensor.crow_indices());
          part("col_indices", tensor.col_indices());
          part("values", tensor.values());
        }
        call("torch", "Size", [&] { integers(tensor.sizes()); });
        if (is_coo) boolean(tensor.is_coalesced());
      });
    });
  }

  // The storage, offset, sizes and strides. Without a class, the storage counts bytes.
  void window(const Tensor& tensor, const std::string& path, std::string_view storage_class) {
    const Stored stored = store_(path, tensor);
    const auto count = static_cast<int64_t>(stored.tensor.storage().nbytes() / tensor.itemsize());
    marked(kTuple, [&] {
      text("storage");
      storage_class.empty() ? global("torch.storage", "UntypedStorage")
                            : global("torch", storage_class);
      string(stored.key);
      text(stored.tensor.device().str());
      integer(storage_class.empty() ? count * tensor.element_size() : count);
    });
    emit(kPersistentId);
    integer(stored.tensor.storage_offset());
    integers(stored.tensor.sizes());
    integers(stored.tensor.strides());
  }

  // Whether it requires grad, and its hooks, which are never saved.
  void gradient_fields(bool requires_grad) {
    boolean(requires_grad);
    call("collections", "OrderedDict", [] {});
  }

  void boolean(bool value) { emit(value ? kTrue : kFalse); }
  void real(double value) { emit(kDouble, __builtin_bswap64(std::bit_cast<uint64_t>(value))); }

  void integer(int64_t value) {
    if (std::in_range<uint8_t>(value)) return emit(kUnsigned1, static_cast<uint8_t>(value));
    if (std::in_range<int32_t>(value)) return emit(kSigned4, static_cast<int32_t>(value));
    emit(kLong1, uint8_t{sizeof(value)}, value);
  }

  void integers(IntArrayRef values) {
    marked(kTuple, [&] {
      for (const int64_t value : values) integer(value);
    });
  }

  void text(std::string_view utf8) {
    TORCH_CHECK(utf8.size() < kMaxPickleBytes, "a string passes the limit of ", kMaxPickleBytes,
                " bytes; save it as a tensor");
    emit(kText4, static_cast<uint32_t>(utf8.size()));
    bytes_ += utf8;
  }

  // Python gets a `str` if it can, and otherwise `bytes`, spelled as characters below 256.
  void string(std::string_view value) {
    if (is_utf8(value)) return text(value);
    std::string characters;
    for (const uint8_t byte : value) {
      if (byte >= 0x80) characters += static_cast<char>(0xc0 | byte >> 6);
      characters += static_cast<char>(byte >= 0x80 ? byte & 0xbf : byte);
    }
    call("_codecs", "encode", [&] {
      text(characters);
      text("latin1");
    });
  }

  void global(std::string_view module, std::string_view name) {
    emit(kGlobal);
    absl::StrAppend(&bytes_, module, "\n", name, "\n");
  }

  void call(std::string_view module, std::string_view name, function_ref<void()> arguments) {
    global(module, name);
    marked(kTuple, arguments);
    emit(kReduce);
  }

  void marked(Opcode closing, function_ref<void()> contents) {
    emit(kMark);
    contents();
    emit(closing);
  }

  template <class... Fields>
  void emit(const Fields&... fields) {
    (bytes_.append(reinterpret_cast<const char*>(&fields), sizeof(fields)), ...);
  }

  Store store_;
  std::string bytes_;
};

}  // namespace

std::string write_pickle(const IValue& value, Store store) {
  std::string bytes = Pickler(store).pickle(value);
  TORCH_CHECK(bytes.size() <= kMaxPickleBytes, "what is not in tensors passes the limit of ",
              kMaxPickleBytes, " bytes");
  return bytes;
}

}  // namespace torch::serialize::detail
