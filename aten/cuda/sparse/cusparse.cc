#include <cusparse.h>

#include <memory>

#include "taper/aten/cuda/copy.h"
#include "taper/aten/cuda/runtime/library.h"
#include "taper/aten/cuda/runtime/library_type.h"
#include "taper/aten/cuda/runtime/shared_handle.h"
#include "taper/aten/cuda/sparse/kernels.gen.h"

namespace at::cuda {
namespace {

#define TAPER_CUSPARSE_FUNCTIONS(X) \
  X(cusparseCreate)                 \
  X(cusparseCreateCsr)              \
  X(cusparseCreateDnMat)            \
  X(cusparseDestroyDnMat)           \
  X(cusparseDestroySpMat)           \
  X(cusparseGetErrorName)           \
  X(cusparseSDDMM)                  \
  X(cusparseSDDMM_bufferSize)       \
  X(cusparseSetStream)              \
  X(cusparseSpMM)                   \
  X(cusparseSpMM_bufferSize)

struct Api {
  explicit Api(const Library& library) { TAPER_CUSPARSE_FUNCTIONS(TAPER_BIND_FUNCTION) }
  TAPER_CUSPARSE_FUNCTIONS(TAPER_DECLARE_FUNCTION)
};

const Api& api() {
  static const Api functions(Library("cuSPARSE", "libcusparse.so.12"));
  return functions;
}

void check_status(cusparseStatus_t status, const char* what) {
  TORCH_CHECK(status == CUSPARSE_STATUS_SUCCESS, "mm: cuSPARSE returned ",
              api().cusparseGetErrorName(status), " while ", what,
              "; CUSPARSE_LOG_LEVEL=1 makes it say why");
}

using Sparse = std::unique_ptr<cusparseSpMatDescr, decltype(Api::cusparseDestroySpMat)>;
using Strided = std::unique_ptr<cusparseDnMatDescr, decltype(Api::cusparseDestroyDnMat)>;

Sparse describe(const TensorBase& offsets, const TensorBase& columns, const TensorBase& values,
                int64_t width) {
  cusparseSpMatDescr_t matrix = nullptr;
  check_status(api().cusparseCreateCsr(&matrix, offsets.numel() - 1, width, columns.numel(),
                                       offsets.data_ptr(), columns.data_ptr(), values.data_ptr(),
                                       CUSPARSE_INDEX_64I, CUSPARSE_INDEX_64I,
                                       CUSPARSE_INDEX_BASE_ZERO, library_type(values)),
               "describing a sparse matrix");
  return {matrix, api().cusparseDestroySpMat};
}

// A contiguous matrix, or in column-major order its transpose.
Strided describe(const TensorBase& tensor, cusparseOrder_t order = CUSPARSE_ORDER_ROW) {
  const bool is_transposed = order == CUSPARSE_ORDER_COL;
  cusparseDnMatDescr_t matrix = nullptr;
  check_status(
      api().cusparseCreateDnMat(&matrix, tensor.size(is_transposed), tensor.size(!is_transposed),
                                tensor.size(1), tensor.data_ptr(), library_type(tensor), order),
      "describing a strided matrix");
  return {matrix, api().cusparseDestroyDnMat};
}

// Sets `result` to `a` times `b` by one of the library's pairs of functions. The manual does not
// say that a zero beta discards NaN, so the caller has zeroed it.
template <class Algorithm>
void multiply(auto find_size, auto run, Algorithm algorithm, cudaDataType type, auto* a, auto* b,
              auto* result) {
  OpScope& scope = OpScope::current();
  const SharedHandle<cusparseHandle_t> handle(
      [](cusparseHandle_t* made) { check_status(api().cusparseCreate(made), "starting"); });
  check_status(api().cusparseSetStream(handle, scope.stream()), "choosing a stream");

  constexpr float kFloats[] = {1, 0};
  constexpr double kDoubles[] = {1, 0};
  const auto factor = [&](int i) {
    return type == CUDA_R_64F ? static_cast<const void*>(&kDoubles[i]) : &kFloats[i];
  };
  constexpr auto kAsItIs = CUSPARSE_OPERATION_NON_TRANSPOSE;
  size_t bytes = 0;
  check_status(find_size(handle, kAsItIs, kAsItIs, factor(0), a, b, factor(1), result, type,
                         algorithm, &bytes),
               "planning a product");
  check_status(run(handle, kAsItIs, kAsItIs, factor(0), a, b, factor(1), result, type, algorithm,
                   scope.scratch(bytes)),
               "multiplying");
}

}  // namespace

void compressed_product(const TensorBase& result, const TensorBase& offsets,
                        const TensorBase& columns, const TensorBase& values,
                        const TensorBase& dense) {
  fill_with(result, 0);
  if (result.numel() == 0 || values.numel() == 0) return;
  // The second algorithm is the one for row-major matrices.
  multiply(api().cusparseSpMM_bufferSize, api().cusparseSpMM, CUSPARSE_SPMM_CSR_ALG2,
           library_type(result), describe(offsets, columns, values, dense.size(0)).get(),
           describe(dense).get(), describe(result).get());
}

void compressed_sample(const TensorBase& result, const TensorBase& offsets,
                       const TensorBase& columns, const TensorBase& left, const TensorBase& right) {
  fill_with(result, 0);
  if (result.numel() == 0 || left.numel() == 0) return;
  multiply(api().cusparseSDDMM_bufferSize, api().cusparseSDDMM, CUSPARSE_SDDMM_ALG_DEFAULT,
           library_type(result), describe(left).get(), describe(right, CUSPARSE_ORDER_COL).get(),
           describe(offsets, columns, result, right.size(0)).get());
}

}  // namespace at::cuda
