// The factorizations, by one call to cuSOLVER for each matrix.

#include <cusolverDn.h>

#include <tuple>
#include <vector>

#include "taper/aten/cuda/linalg/kernels.gen.h"
#include "taper/aten/cuda/runtime/library.h"
#include "taper/aten/cuda/runtime/library_type.h"
#include "taper/aten/cuda/runtime/shared_handle.h"
#include "taper/aten/ops/linalg/shapes.h"

namespace at::cuda {
namespace {

#define TAPER_CUSOLVER_FUNCTIONS(X) \
  X(cusolverDnCreate)               \
  X(cusolverDnCreateParams)         \
  X(cusolverDnSetStream)            \
  X(cusolverDnXgeev)                \
  X(cusolverDnXgeev_bufferSize)     \
  X(cusolverDnXgeqrf)               \
  X(cusolverDnXgeqrf_bufferSize)    \
  X(cusolverDnXgesvd)               \
  X(cusolverDnXgesvd_bufferSize)    \
  X(cusolverDnXgetrf)               \
  X(cusolverDnXgetrf_bufferSize)    \
  X(cusolverDnXpotrf)               \
  X(cusolverDnXpotrf_bufferSize)    \
  X(cusolverDnXsyevd)               \
  X(cusolverDnXsyevd_bufferSize)

struct Api {
  explicit Api(const Library& library) { TAPER_CUSOLVER_FUNCTIONS(TAPER_BIND_FUNCTION) }
  TAPER_CUSOLVER_FUNCTIONS(TAPER_DECLARE_FUNCTION)
};

const Api& api() {
  static const Api functions(Library("cuSOLVER", "libcusolver.so.12"));
  return functions;
}

void check_status(cusolverStatus_t status, const char* what) {
  TORCH_CHECK(status == CUSOLVER_STATUS_SUCCESS, OpScope::current().name(),
              ": cuSOLVER returned status ", static_cast<int>(status), " while ", what,
              "; CUSOLVERDN_LOG_LEVEL=1 makes it say why");
}

cusolverEigMode_t vector_mode(bool wanted) {
  return wanted ? CUSOLVER_EIG_MODE_VECTOR : CUSOLVER_EIG_MODE_NOVECTOR;
}

/// Gives the part of a tensor that belongs to one matrix, or null for an undefined tensor.
struct Part {
  void* operator()(const TensorBase& tensor) const {
    return tensor.defined()
               ? static_cast<char*>(tensor.data_ptr()) + tensor.nbytes() / count * index
               : nullptr;
  }

  int64_t index, count;
};

/// Sizes the workspaces by `plan(handle, params, device bytes, host bytes)`, and then calls
/// `run(part, handle, params, workspaces..., info)` for each matrix of `a`.
template <class Plan, class Run>
void for_each_matrix(const TensorBase& a, const TensorBase& info, Plan plan, Run run) {
  OpScope& scope = OpScope::current();
  const SharedHandle<cusolverDnHandle_t> handle(
      [](cusolverDnHandle_t* made) { check_status(api().cusolverDnCreate(made), "starting"); });
  static const cusolverDnParams_t params = [] {
    cusolverDnParams_t defaults = nullptr;
    check_status(api().cusolverDnCreateParams(&defaults), "starting");
    return defaults;
  }();
  check_status(api().cusolverDnSetStream(handle, scope.stream()), "choosing a stream");
  size_t device_bytes = 0, host_bytes = 0;
  check_status(plan(handle, params, &device_bytes, &host_bytes), "planning");
  void* const on_device = scope.scratch(device_bytes);
  std::vector<char> on_host(host_bytes);
  int* const reports = info.defined() ? info.data_ptr<int>() : scratch<int>(shape::matrix_count(a));
  for (Part part{0, shape::matrix_count(a)}; part.index < part.count; ++part.index) {
    check_status(run(part, handle, params, on_device, device_bytes, on_host.data(), host_bytes,
                     reports + part.index),
                 "factoring");
    // The manual does not say when a call is done with the host's memory.
    if (host_bytes > 0) scope.gpu().wait_for(scope.stream());
  }
}

/// The same for a pair of functions that share the tuple `arguments(part)`.
template <class Arguments>
void for_each_matrix(const TensorBase& a, const TensorBase& info, auto* find_size, auto* factor,
                     Arguments arguments) {
  const auto call = [&](auto* function, Part part, cusolverDnHandle_t handle,
                        cusolverDnParams_t params, auto... last) {
    return std::apply(
        [&](auto... shared) {
          return function(handle, params, shared..., library_type(a), last...);
        },
        arguments(part));
  };
  for_each_matrix(
      a, info, [&](auto&&... rest) { return call(find_size, {0, 1}, rest...); },
      [&](auto&&... rest) { return call(factor, rest...); });
}

}  // namespace

void factor_lu(const TensorBase& a, const TensorBase& pivots, const TensorBase& info) {
  const int64_t m = a.size(-2), n = a.size(-1);
  const cudaDataType type = library_type(a);
  for_each_matrix(
      a, info,
      [&](cusolverDnHandle_t handle, auto params, auto... sizes) {
        return api().cusolverDnXgetrf_bufferSize(handle, params, m, n, type, a.data_ptr(), m, type,
                                                 sizes...);
      },
      [&](Part part, cusolverDnHandle_t handle, auto params, auto... rest) {
        return api().cusolverDnXgetrf(handle, params, m, n, type, part(a), m,
                                      static_cast<int64_t*>(part(pivots)), type, rest...);
      });
}

void factor_cholesky(const TensorBase& a, const TensorBase& info) {
  for_each_matrix(
      a, info, api().cusolverDnXpotrf_bufferSize, api().cusolverDnXpotrf, [&](Part part) {
        return std::tuple(CUBLAS_FILL_MODE_LOWER, a.size(-1), library_type(a), part(a), a.size(-1));
      });
}

void factor_qr(const TensorBase& a, const TensorBase& tau) {
  for_each_matrix(a, {}, api().cusolverDnXgeqrf_bufferSize, api().cusolverDnXgeqrf, [&](Part part) {
    return std::tuple(a.size(-2), a.size(-1), library_type(a), part(a), a.size(-2), library_type(a),
                      part(tau));
  });
}

void factor_svd(const TensorBase& a, const TensorBase& u, const TensorBase& s, const TensorBase& vh,
                const TensorBase& info) {
  const int64_t m = a.size(-2), n = a.size(-1);
  const signed char job = !u.defined() ? 'N' : u.size(-1) > n ? 'A' : 'S';
  const cudaDataType type = library_type(a);
  for_each_matrix(a, info, api().cusolverDnXgesvd_bufferSize, api().cusolverDnXgesvd,
                  [&](Part part) {
                    return std::tuple(job, job, m, n, type, part(a), m, library_type(s), part(s),
                                      type, part(u), m, type, part(vh), n);
                  });
}

void factor_hermitian(const TensorBase& a, const TensorBase& values, bool vectors,
                      const TensorBase& info) {
  const int64_t n = a.size(-1);
  for_each_matrix(
      a, info, api().cusolverDnXsyevd_bufferSize, api().cusolverDnXsyevd, [&](Part part) {
        return std::tuple(vector_mode(vectors), CUBLAS_FILL_MODE_LOWER, n, library_type(a), part(a),
                          n, library_type(values), part(values));
      });
}

void factor_general(const TensorBase& a, const TensorBase& values, const TensorBase& vectors,
                    const TensorBase& info) {
  const int64_t n = a.size(-1);
  const cudaDataType type = library_type(a);
  for_each_matrix(a, info, api().cusolverDnXgeev_bufferSize, api().cusolverDnXgeev, [&](Part part) {
    return std::tuple(vector_mode(false), vector_mode(vectors.defined()), n, type, part(a), n, type,
                      part(values), type, nullptr, n, type, part(vectors), n);
  });
}

}  // namespace at::cuda
