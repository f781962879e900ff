#include "taper/aten/cuda/fourier/cufft.h"

#include <cufftXt.h>

#include <memory>
#include <mutex>
#include <tuple>

#include "taper/aten/core/recent_cache.h"
#include "taper/aten/cuda/runtime/gpu.h"
#include "taper/aten/cuda/runtime/library.h"
#include "taper/aten/cuda/runtime/library_type.h"

namespace at::cuda::cufft {
namespace {

#define TAPER_CUFFT_FUNCTIONS(X) \
  X(cufftCreate)                 \
  X(cufftDestroy)                \
  X(cufftSetAutoAllocation)      \
  X(cufftSetStream)              \
  X(cufftSetWorkArea)            \
  X(cufftXtExec)                 \
  X(cufftXtMakePlanMany)

struct Api {
  explicit Api(const Library& library) { TAPER_CUFFT_FUNCTIONS(TAPER_BIND_FUNCTION) }
  TAPER_CUFFT_FUNCTIONS(TAPER_DECLARE_FUNCTION)
};

const Api& api() {
  static const Api functions(Library("cuFFT", "libcufft.so.12"));
  return functions;
}

void check_result(cufftResult result, const char* what) {
  TORCH_CHECK_WITH(OutOfMemoryError, result != CUFFT_ALLOC_FAILED,
                   "fft: cuFFT ran out of memory while ", what);
  TORCH_CHECK(result == CUFFT_SUCCESS, "fft: cuFFT returned error ", static_cast<int>(result),
              " while ", what);
}

// Its working memory comes from our allocator at each call. It holds that and its stream, so
// threads take turns with it.
class Plan {
 public:
  Plan() : gpu_(OpScope::current().gpu()) { check_result(api().cufftCreate(&handle_), "starting"); }
  ~Plan() {
    const ContextScope scope(gpu_);
    // Work that is under way may be reading the plan's tables.
    driver().cuCtxSynchronize();
    api().cufftDestroy(handle_);
  }
  Plan(const Plan&) = delete;
  Plan& operator=(const Plan&) = delete;

  void make(long long length, long long lines, ScalarType from, ScalarType to) {
    check_result(api().cufftSetAutoAllocation(handle_, 0), "planning");
    // Without the embeddings, lines follow one another, and the strides are not read.
    check_result(api().cufftXtMakePlanMany(handle_, 1, &length, nullptr, 1, 0, library_type(from),
                                           nullptr, 1, 0, library_type(to), lines, &work_bytes_,
                                           library_type(toComplexType(from))),
                 "planning");
  }

  void run(void* out, void* in, bool is_inverse) {
    OpScope& scope = OpScope::current();
    const std::lock_guard lock(mutex_);
    check_result(api().cufftSetStream(handle_, scope.stream()), "choosing a stream");
    if (work_bytes_ > 0) {
      check_result(api().cufftSetWorkArea(handle_, scope.scratch(work_bytes_)), "giving it memory");
    }
    check_result(api().cufftXtExec(handle_, in, out, is_inverse ? CUFFT_INVERSE : CUFFT_FORWARD),
                 "transforming");
  }

 private:
  Gpu& gpu_;
  cufftHandle handle_ = 0;
  size_t work_bytes_ = 0;
  std::mutex mutex_;
};

}  // namespace

void transform(const TensorBase& out, const TensorBase& in, int64_t length, bool is_inverse) {
  using Key = std::tuple<DeviceIndex, int64_t, int64_t, ScalarType, ScalarType>;
  static auto* const cache = new RecentCache<Key, std::shared_ptr<Plan>>(256);
  const int64_t lines = in.numel() / in.size(-1);
  const Key key = {in.get_device(), length, lines, in.scalar_type(), out.scalar_type()};
  const auto make = [&] {
    auto plan = std::make_shared<Plan>();
    plan->make(length, lines, in.scalar_type(), out.scalar_type());
    return plan;
  };
  cache->get(key, make)->run(out.data_ptr(), in.data_ptr(), is_inverse);
}

}  // namespace at::cuda::cufft
