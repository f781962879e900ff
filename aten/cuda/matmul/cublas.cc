#include "taper/aten/cuda/matmul/cublas.h"

#include <cublasLt.h>

#include <array>
#include <compare>
#include <map>
#include <mutex>
#include <optional>
#include <type_traits>

#include "taper/aten/core/context.h"
#include "taper/aten/cuda/arguments.h"
#include "taper/aten/cuda/runtime/library.h"
#include "taper/aten/cuda/runtime/library_type.h"

// Note [Column-major products]
// cuBLASLt's default order is column-major, and only in that order does it divide problems that
// exceed a grid. To it, our rows are the columns of the transpose. So it is asked for the
// transposed product: its A is `right`, its B is `left`, and its bias runs along our columns.

namespace at::cuda::cublas {
namespace {

using enum MatrixProduct::Index;

#define TAPER_CUBLAS_FUNCTIONS(X)         \
  X(cublasLtCreate)                       \
  X(cublasLtGetStatusName)                \
  X(cublasLtMatmul)                       \
  X(cublasLtMatmulAlgoGetHeuristic)       \
  X(cublasLtMatmulDescCreate)             \
  X(cublasLtMatmulDescDestroy)            \
  X(cublasLtMatmulDescSetAttribute)       \
  X(cublasLtMatmulPreferenceCreate)       \
  X(cublasLtMatmulPreferenceDestroy)      \
  X(cublasLtMatmulPreferenceSetAttribute) \
  X(cublasLtMatrixLayoutCreate)           \
  X(cublasLtMatrixLayoutDestroy)          \
  X(cublasLtMatrixLayoutSetAttribute)

struct Api {
  explicit Api(const Library& library) { TAPER_CUBLAS_FUNCTIONS(TAPER_BIND_FUNCTION) }
  TAPER_CUBLAS_FUNCTIONS(TAPER_DECLARE_FUNCTION)
};

const Api& api() {
  static const Api functions(Library("cuBLASLt", "libcublasLt.so.13"));
  return functions;
}

void check_status(cublasStatus_t status, const char* what) {
  TORCH_CHECK(status == CUBLAS_STATUS_SUCCESS, OpScope::current().name(), ": cuBLASLt returned ",
              api().cublasLtGetStatusName(status), " while ", what,
              "; CUBLASLT_LOG_LEVEL=1 makes it say why");
}

/// Owns one of the library's descriptors.
template <class Handle, auto kCreate, auto kSet, auto kDestroy>
class Descriptor {
 public:
  template <class... Arguments>
  explicit Descriptor(Arguments... arguments) {
    check_status((api().*kCreate)(&handle_, arguments...), "making a descriptor");
  }
  ~Descriptor() { (api().*kDestroy)(handle_); }
  Descriptor(const Descriptor&) = delete;
  Descriptor& operator=(const Descriptor&) = delete;

  /// `T` is the type that the manual gives for `attribute`.
  template <class T>
  void set(auto attribute, std::type_identity_t<T> value) {
    check_status((api().*kSet)(handle_, attribute, &value, sizeof(T)), "describing a product");
  }

  operator Handle() const { return handle_; }

 private:
  Handle handle_ = nullptr;
};

using Operation = Descriptor<cublasLtMatmulDesc_t, &Api::cublasLtMatmulDescCreate,
                             &Api::cublasLtMatmulDescSetAttribute, &Api::cublasLtMatmulDescDestroy>;
using MatrixLayout =
    Descriptor<cublasLtMatrixLayout_t, &Api::cublasLtMatrixLayoutCreate,
               &Api::cublasLtMatrixLayoutSetAttribute, &Api::cublasLtMatrixLayoutDestroy>;
using Preference =
    Descriptor<cublasLtMatmulPreference_t, &Api::cublasLtMatmulPreferenceCreate,
               &Api::cublasLtMatmulPreferenceSetAttribute, &Api::cublasLtMatmulPreferenceDestroy>;

/// What the heuristic assumes of a pointer unless it is told less.
constexpr uint32_t kFullAlignment = 256;

/// Matrices as they lie in memory: each has `lines` dense runs of `length` elements.
struct Stored {
  int64_t length;
  int64_t lines;
  int64_t leading_dimension;
  /// Whether the lines are our columns.
  bool is_transposed;
  int64_t batch_stride = 0;
  uint32_t alignment = 0;

  auto operator<=>(const Stored&) const = default;
};

std::optional<Stored> stored(int64_t rows, int64_t columns, int64_t row_stride,
                             int64_t column_stride) {
  // Tensor cores need a leading dimension of whole packs, so a dense vector counts as one line.
  const bool is_row_dense = columns > 1 && column_stride == 1;
  if (!is_row_dense && (rows == 1 || row_stride == 1)) {
    if (columns == 1) return Stored{rows, 1, rows, true};
    if (column_stride >= rows) return Stored{rows, columns, column_stride, true};
  } else if (is_row_dense || columns == 1) {
    if (rows == 1) return Stored{columns, 1, columns, false};
    if (row_stride >= columns) return Stored{columns, rows, row_stride, false};
  }
  return std::nullopt;
}

/// Everything that the choice of an algorithm depends on.
struct Key {
  Stored a;
  Stored b;
  Stored d;
  int64_t batch;
  ScalarType dtype;
  cublasComputeType_t compute_type;
  uint32_t reduction_schemes;
  /// Zero without a bias.
  uint32_t bias_alignment;

  auto operator<=>(const Key&) const = default;
};

cublasComputeType_t compute_type_for(ScalarType dtype) {
  if (dtype == kDouble) return CUBLAS_COMPUTE_64F;
  const bool may_round = dtype == kFloat && globalContext().allowTF32CuBLAS();
  return may_round ? CUBLAS_COMPUTE_32F_FAST_TF32 : CUBLAS_COMPUTE_32F;
}

/// How the parts of a long sum may be added up. All other schemes keep them in the output's type.
uint32_t reduction_schemes_for(ScalarType dtype) {
  const bool needs_float = (dtype == kHalf && !globalContext().allowFP16ReductionCuBLAS()) ||
                           (dtype == kBFloat16 && !globalContext().allowBF16ReductionCuBLAS());
  return needs_float ? CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE : CUBLASLT_REDUCTION_SCHEME_MASK;
}

Key key_of(const MatrixProduct& p, const void* bias) {
  const auto placed = [&](const MatrixProduct::Matrices& operand, Stored layout) {
    layout.batch_stride = p.sizes[kBatch] > 1 ? operand.strides[kBatch] : 0;
    layout.alignment = alignment_of(operand.data, kFullAlignment);
    return layout;
  };
  const auto factor = [&](const MatrixProduct::Matrices& operand, int row, int column) {
    const auto& strides = operand.strides;
    return placed(operand,
                  stored(p.sizes[row], p.sizes[column], strides[row], strides[column]).value());
  };
  const int64_t rows = p.sizes[kRow], columns = p.sizes[kColumn];
  return {.a = factor(p.right, kDepth, kColumn),
          .b = factor(p.left, kRow, kDepth),
          .d = placed(p.out, {columns, rows, rows > 1 ? p.out.strides[kRow] : columns, false}),
          .batch = p.sizes[kBatch],
          .dtype = p.dtype,
          .compute_type = compute_type_for(p.dtype),
          .reduction_schemes = reduction_schemes_for(p.dtype),
          .bias_alignment = bias ? alignment_of(bias, kFullAlignment) : 0};
}

struct BatchLayout : MatrixLayout {
  BatchLayout(const Key& key, const Stored& stored)
      : MatrixLayout(library_type(key.dtype), stored.length, stored.lines,
                     stored.leading_dimension) {
    set<int32_t>(CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT, static_cast<int32_t>(key.batch));
    set<int64_t>(CUBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET, stored.batch_stride);
  }
};

/// The descriptors and the algorithm for one key. The heuristic takes tens of microseconds, which
/// is longer than a small product.
class Plan {
 public:
  Plan(cublasLtHandle_t handle, const Key& key, const void* bias)
      : handle_(handle),
        operation_(key.compute_type, key.dtype == kDouble ? CUDA_R_64F : CUDA_R_32F),
        a_(key, key.a),
        b_(key, key.b),
        d_(key, key.d) {
    const auto transform = [](const Stored& x) {
      return x.is_transposed ? CUBLAS_OP_T : CUBLAS_OP_N;
    };
    operation_.set<int32_t>(CUBLASLT_MATMUL_DESC_TRANSA, transform(key.a));
    operation_.set<int32_t>(CUBLASLT_MATMUL_DESC_TRANSB, transform(key.b));
    if (bias) {
      operation_.set<uint32_t>(CUBLASLT_MATMUL_DESC_EPILOGUE, CUBLASLT_EPILOGUE_BIAS);
      // The heuristic learns the alignment of the bias from this pointer.
      operation_.set<const void*>(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias);
    }
    choose_algorithm(key);
  }

  bool run(const MatrixProduct& p, const void* bias) {
    if (!is_supported_) return false;
    if (bias) operation_.set<const void*>(CUBLASLT_MATMUL_DESC_BIAS_POINTER, bias);
    const auto scale = [&](const Number& number) {
      return p.dtype == kDouble ? static_cast<const void*>(&number.as_double) : &number.as_float;
    };
    static constexpr Number kZero = {};
    OpScope& scope = OpScope::current();
    const size_t bytes = choice_.workspaceSize;
    // C is D itself, which a zero beta leaves unread.
    const cublasStatus_t status = api().cublasLtMatmul(
        handle_, operation_, scale(p.alpha), p.right.data, a_, p.left.data, b_,
        scale(bias ? kZero : p.beta), p.out.data, d_, p.out.data, d_, &choice_.algo,
        bytes > 0 ? scope.scratch(bytes) : nullptr, bytes, scope.stream());
    if (status == CUBLAS_STATUS_NOT_SUPPORTED) return is_supported_ = false;
    check_status(status, "starting a product");
    return true;
  }

 private:
  void choose_algorithm(const Key& key) {
    // These are the sizes that the manual recommends. An algorithm gets only what it asks for.
    const uint64_t mebibytes = OpScope::current().hardware().architecture >= 90 ? 32 : 4;
    Preference preference;
    preference.set<uint64_t>(CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, mebibytes << 20);
    preference.set<uint32_t>(CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK, key.reduction_schemes);
    preference.set<uint32_t>(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_A_BYTES, key.a.alignment);
    preference.set<uint32_t>(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_B_BYTES, key.b.alignment);
    preference.set<uint32_t>(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_C_BYTES, key.d.alignment);
    preference.set<uint32_t>(CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_D_BYTES, key.d.alignment);
    int count = 0;
    const cublasStatus_t status = api().cublasLtMatmulAlgoGetHeuristic(
        handle_, operation_, a_, b_, d_, d_, preference, 1, &choice_, &count);
    if (status == CUBLAS_STATUS_NOT_SUPPORTED) return;
    check_status(status, "choosing an algorithm");
    is_supported_ = count > 0 && choice_.state == CUBLAS_STATUS_SUCCESS;
  }

  cublasLtHandle_t handle_;
  Operation operation_;
  BatchLayout a_;
  BatchLayout b_;
  BatchLayout d_;
  cublasLtMatmulHeuristicResult_t choice_ = {};
  bool is_supported_ = false;
};

/// All threads and streams share a device's handle, since each call brings its own workspace.
struct DeviceState {
  /// Held while a plan runs too, because its descriptor holds the address of the bias.
  std::mutex mutex;
  cublasLtHandle_t handle = nullptr;
  std::map<Key, Plan> plans;
};

DeviceState& device_state() {
  // Never destroyed: the driver may be gone by the time that static destructors run.
  static auto& states = *new std::array<DeviceState, std::numeric_limits<DeviceIndex>::max() + 1>;
  return states[OpScope::current().device().index()];
}

}  // namespace

void load() { api(); }

bool takes_layout_of(const TensorBase& tensor) {
  const IntArrayRef sizes = tensor.sizes(), strides = tensor.strides();
  const size_t last = sizes.size() - 1;
  if (last == 0) return stored(1, sizes[0], 0, strides[0]).has_value();
  return stored(sizes[last - 1], sizes[last], strides[last - 1], strides[last]).has_value();
}

bool has_bias(const MatrixProduct& p) {
  const auto& strides = p.addend.strides;
  // Some algorithms read the bias in packs whatever its address.
  return p.addend.data && p.addend.data != p.out.data && p.beta.as_double == 1 &&
         strides[kBatch] == 0 && strides[kRow] == 0 &&
         (strides[kColumn] == 1 || p.sizes[kColumn] == 1) && is_aligned(p.addend.data);
}

bool multiply(const MatrixProduct& product) {
  // Only a program whose shapes never repeat gets this far.
  constexpr size_t kMaxPlans = 8192;
  const void* bias = has_bias(product) ? product.addend.data : nullptr;
  const Key key = key_of(product, bias);
  DeviceState& state = device_state();
  const std::lock_guard lock(state.mutex);
  if (!state.handle) {
    cublasLtHandle_t handle = nullptr;
    check_status(api().cublasLtCreate(&handle), "starting");
    state.handle = handle;
  }
  if (state.plans.size() > kMaxPlans) state.plans.clear();
  return state.plans.try_emplace(key, state.handle, key, bias).first->second.run(product, bias);
}

}  // namespace at::cuda::cublas
