// Stand-ins for the functions that PyTorch and LibTorch name when they pickle a tensor. The order
// of their arguments is part of the file format.
#include "taper/aten/ops/functions.h"
#include "taper/serialize/io/text.h"
#include "taper/serialize/pickle/constructors.h"

namespace torch::serialize::detail {
namespace {

using c10::impl::GenericList;

// Every strided tensor begins with its storage, offset, sizes and strides.
Tensor window(const GenericList& arguments, std::optional<ScalarType> dtype = std::nullopt) {
  const Tensor& stored = arguments[0].toTensor();
  TORCH_CHECK(!stored.is_encoded(), "a tensor's storage is not one");
  const Geometry geometry{integers(arguments[2]), integers(arguments[3]), arguments[1].toInt()};
  return wrap_storage(stored.storage(), dtype.value_or(stored.scalar_type()), geometry);
}

Tensor with_lazy_bits(Tensor tensor, const GenericList& arguments, size_t position) {
  if (position >= arguments.size() || arguments[position].isNone()) return tensor;
  for (const auto& bit : arguments[position].toGenericDict()) {
    const std::string& name = bit.key().toStringRef();
    TORCH_CHECK(name == "conj" || name == "neg", "a tensor has the unknown flag ", quote(name));
    if (bit.value().toBool())
      tensor = (name == "conj" ? tensor.conj() : tensor._neg_view()).detach();
  }
  return tensor;
}

// (window..., requires_grad, hooks, lazy bits)
IValue make_tensor(const Call& call) {
  const GenericList& arguments = call.arguments;
  const bool requires_grad = arguments.size() > 4 && arguments[4].toBool();
  return with_lazy_bits(window(arguments), arguments, 6).set_requires_grad(requires_grad);
}

// (window..., requires_grad, hooks, dtype, lazy bits), for dtypes that have no storage class.
IValue make_untyped_tensor(const Call& call) {
  const GenericList& arguments = call.arguments;
  TORCH_CHECK(!arguments[6].isString(), "Taper has no dtype ", quote(arguments[6].toStringRef()));
  const ScalarType dtype = arguments[6].toScalarType();
  TORCH_CHECK(dtype != kBool, "a Bool tensor has an untyped storage");
  return with_lazy_bits(window(arguments, dtype), arguments, 7)
      .set_requires_grad(arguments[4].toBool());
}

// (tensor, requires_grad, ...)
IValue make_parameter(const Call& call) {
  return call.arguments[0].toTensor().set_requires_grad(call.arguments[1].toBool());
}

// (function, class, arguments, attributes), for a subclass or a tensor with Python attributes.
IValue make_subclass(const Call& call) {
  const std::string& function = call.arguments[0].toStringRef();
  const Constructor constructor = find_torch_constructor(function);
  TORCH_CHECK(constructor != nullptr, "it holds a ", quote(call.arguments[1].toStringRef()),
              ", which is not a plain tensor");
  return constructor({elements(call.arguments[2]), {}, {}, call.budget});
}

// Sparse and quantized tensors copy their parts, whose strides may repeat elements.
Tensor part(const Call& call, const IValue& value) {
  const Tensor& tensor = value.toTensor();
  TORCH_CHECK(!tensor.is_encoded(), "a part of a tensor is not strided");
  call.budget.spend(tensor.numel(), tensor.itemsize());
  return tensor.detach();
}

// (window..., (scheme, scale, zero point, axis), ...)
IValue make_quantized(const Call& call) {
  const Tensor values = part(call, window(call.arguments));
  const GenericList quantizer = elements(call.arguments[4]);
  if (quantizer[0].toStringRef() == "torch.per_tensor_affine") {
    return at::_make_per_tensor_quantized_tensor(values, quantizer[1].toDouble(),
                                                 quantizer[2].toInt());
  }
  return at::_make_per_channel_quantized_tensor(values, part(call, quantizer[1]),
                                                part(call, quantizer[2]), quantizer[3].toInt());
}

Tensor assemble_sparse(const Call& call, bool is_compressed, const GenericList& parts, size_t first,
                       const IValue& sizes, std::optional<bool> is_coalesced) {
  const Tensor indices = part(call, parts[first]);
  const Tensor values = part(call, parts[first + (is_compressed ? 2 : 1)]);
  const TensorOptions options = at::dtype(values.scalar_type()).device(values.device());
  // Entries cost time even when they have no indices and no values.
  if (values.dim() > 0) call.budget.spend(values.size(0));
  return is_compressed
             ? at::sparse_csr_tensor(indices, part(call, parts[first + 1]), values, integers(sizes),
                                     options)
             : at::sparse_coo_tensor(indices, values, integers(sizes), options, is_coalesced);
}

// From LibTorch, (layout number, sizes, requires_grad, parts..., hooks). From Python, (layout name,
// (parts..., sizes, is_coalesced)).
IValue make_sparse(const Call& call) {
  const GenericList& arguments = call.arguments;
  const IValue& layout = arguments[0];
  const bool is_compressed = layout == "torch.sparse_csr" || layout == 2;
  TORCH_CHECK(is_compressed || layout == "torch.sparse_coo" || layout == 1,
              "Taper lacks the layout ", quote(layout.isInt() ? str(layout) : layout.toStringRef()),
              "; save the tensor with to_sparse() or to_sparse_csr()");
  if (layout.isInt()) {
    return assemble_sparse(call, is_compressed, arguments, 3, arguments[1], std::nullopt)
        .set_requires_grad(arguments[2].toBool());
  }
  const GenericList parts = elements(arguments[1]);
  if (is_compressed) return assemble_sparse(call, true, parts, 0, parts[3], std::nullopt);
  return assemble_sparse(call, false, parts, 0, parts[2],
                         parts.size() > 3 ? parts[3].toOptional<bool>() : std::nullopt);
}

IValue make_device(const Call& call) {
  const std::string& type = call.arguments[0].toStringRef();
  return Device(call.arguments.size() > 1 ? str(type, ':', call.arguments[1].toInt()) : type);
}

IValue refuse_meta(const Call& /*call*/) {
  TORCH_CHECK(false, "it holds a tensor of the meta device, which has no values");
}

IValue first_argument(const Call& call) { return call.arguments[0]; }

}  // namespace

Constructor find_torch_constructor(std::string_view name) {
  static constexpr std::pair<std::string_view, Constructor> kTable[] = {
      {"torch._utils._rebuild_tensor", make_tensor},
      {"torch._utils._rebuild_tensor_v2", make_tensor},
      {"torch._utils._rebuild_tensor_v3", make_untyped_tensor},
      {"torch._utils._rebuild_parameter", make_parameter},
      {"torch._utils._rebuild_parameter_with_state", make_parameter},
      {"torch._utils._rebuild_qtensor", make_quantized},
      {"torch._utils._rebuild_sparse_tensor", make_sparse},
      {"torch._utils._rebuild_meta_tensor_no_storage", refuse_meta},
      {"torch._tensor._rebuild_from_type_v2", make_subclass},
      {"torch.device", make_device},
      {"torch.Size", first_argument},
      {"torch.serialization._get_layout", first_argument},
      {"torch.torch_version.TorchVersion", first_argument},
      {"torch.jit._pickle.restore_type_tag", first_argument},
      {"torch.jit._pickle.build_boollist", first_argument},
      {"torch.jit._pickle.build_doublelist", first_argument},
      {"torch.jit._pickle.build_intlist", first_argument},
      {"torch.jit._pickle.build_tensorlist", first_argument},
  };
  for (const auto& [known, constructor] : kTable) {
    if (known == name) return constructor;
  }
  return nullptr;
}

}  // namespace torch::serialize::detail
