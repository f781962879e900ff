#pragma once

#include "taper/aten/ops/functions.gen.h"
#include "taper/aten/ops/promotion.h"
#include "taper/aten/ops/tensor.h"

namespace at {

// The methods that need no table, as functions.

inline int64_t numel(const Tensor& tensor) { return tensor.numel(); }
inline int64_t size(const Tensor& tensor, int64_t dim) { return tensor.size(dim); }
inline int64_t stride(const Tensor& tensor, int64_t dim) { return tensor.stride(dim); }
inline bool is_floating_point(const Tensor& tensor) { return tensor.is_floating_point(); }
inline bool is_complex(const Tensor& tensor) { return tensor.is_complex(); }
inline int64_t get_device(const Tensor& tensor) { return tensor.get_device(); }
inline bool is_cuda(const Tensor& tensor) { return tensor.is_cuda(); }
inline bool is_hip(const Tensor& tensor) { return tensor.is_hip(); }
inline bool is_sparse(const Tensor& tensor) { return tensor.is_sparse(); }
inline Tensor detach(const Tensor& tensor) { return tensor.detach(); }
inline void set_requires_grad(const Tensor& tensor, bool requires_grad) {
  tensor.set_requires_grad(requires_grad);
}

}  // namespace at
