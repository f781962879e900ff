// NumPy's numbers and arrays, which training scripts put in checkpoints as metrics and as the state
// of their generators. They become numbers and tensors.
#include <algorithm>

#include "taper/serialize/io/tensor_bytes.h"
#include "taper/serialize/io/text.h"
#include "taper/serialize/pickle/constructors.h"
#include "taper/serialize/pickle/dtype_names.h"

namespace torch::serialize::detail {
namespace {

IValue make_dtype(const Call& call) {
  const std::string& name = call.arguments[0].toStringRef();
  const DtypeNames* row = find_dtype(&DtypeNames::numpy, name);
  TORCH_CHECK(row != nullptr && elements(call.state)[1].toStringRef() != ">", "the NumPy dtype ",
              quote(name), " is not a little-endian number; save the array with tolist()");
  return row->dtype;
}

Tensor make_tensor(const IValue& dtype, const IValue& bytes, DimVector sizes,
                   bool is_column_major) {
  const ScalarType type = dtype.toScalarType();
  const Storage storage = storage_of(bytes.toStringRef());
  if (type == kBool) normalize_bools(storage);
  checked_numel("load", sizes);
  if (is_column_major) std::ranges::reverse(sizes);
  DimVector strides = dense_strides(sizes);
  if (is_column_major) {
    std::ranges::reverse(sizes);
    std::ranges::reverse(strides);
  }
  return Tensor(wrap_storage(storage, type, {sizes, strides}));
}

IValue make_number(const Call& call) {
  return make_tensor(call.arguments[0], call.arguments[1], {}, false).item();
}

// The state is a version, the sizes, the dtype, the order and the bytes.
IValue make_array(const Call& call) {
  const c10::impl::GenericList state = elements(call.state);
  return make_tensor(state[2], state[4], integers(state[1]), state[3].toBool());
}

}  // namespace

Constructor find_numpy_constructor(std::string_view name) {
  if (name == "numpy.dtype") return make_dtype;
  // These moved from numpy.core to numpy._core.
  if (name.ends_with("core.multiarray.scalar")) return make_number;
  if (name.ends_with("core.multiarray._reconstruct")) return make_array;
  return nullptr;
}

}  // namespace torch::serialize::detail
