// The real cuDNN can choose engines for a device that is only described to it, so it can say
// without a GPU whether it knows our graphs of attention.
#include <gtest/gtest.h>

#include <span>
#include <string>

#include "taper/aten/core/error.h"
#include "taper/aten/cuda/sequence/attention_graph.h"

// Older headers cannot describe a device.
#if CUDNN_VERSION >= 91500

namespace at::cuda::cudnn {
namespace {

enum class Pass : uint8_t { kInference, kForward, kBackward };

std::string description_of(int architecture) {
  return c10::str(R"({"deviceVer": )", architecture * 10, R"(, "maxSharedMemoryPerBlockOptin": )",
                  architecture == 80 ? 166912 : 232448, R"(,
      "deviceName": "test", "cudaDeviceId": 0, "pciDeviceId": 0, "driverVer": 13000,
      "isTccDriver": 0, "supportCoopLaunch": 1, "multiProcessorCount": 108, "warpSize": 32,
      "maxGridSize": [2147483647, 65535, 65535], "maxBlockSize": [1024, 1024, 64],
      "maxThreadsPerBlock": 1024, "maxThreadsPerSM": 2048, "maxCtasPerSM": 32,
      "regsPerBlock": 65536, "maxRegistersPerSM": 65536, "maxSharedMemoryPerBlock": 49152,
      "reservedSharedMemoryPerBlock": 1024, "l2CacheSize": 41943040, "totalGlobalMem": 42949672960,
      "smClockRateKHz": 1410000, "memClockRateKHz": 1215000})");
}

// With a mask, it also has the other half type and shared heads.
AttentionProblem problem_of(Pass pass, bool is_causal, bool has_mask, int64_t head_size = 64) {
  const cudnnDataType_t type = has_mask ? CUDNN_DATA_HALF : CUDNN_DATA_BFLOAT16;
  AttentionProblem problem = {.forms = {}, .is_causal = is_causal};
  auto& forms = problem.forms;
  forms[kQuery] = forms[kOutput] = Form::dense({2, 4, 100, head_size}, type);
  forms[kKey] = forms[kValue] = Form::dense({2, has_mask ? 2 : 4, 77, head_size}, type);
  if (has_mask) {
    forms[kBias] = Form::dense({2, 1, is_causal ? 100 : 1, 80}, type);
    forms[kBias]->sizes[3] = 77;
  }
  if (pass != Pass::kInference) forms[kLogSumExp] = Form::dense({2, 4, 100, 1});
  if (pass == Pass::kBackward) {
    forms[kGradQuery] = forms[kGradOutput] = forms[kQuery];
    forms[kGradKey] = forms[kGradValue] = forms[kKey];
    forms[kRowProducts] = forms[kLogSumExp];
    forms[kWideGradQuery] = forms[kQuery]->as(CUDNN_DATA_FLOAT);
  }
  return problem;
}

bool has_engine(const Descriptor& device, const AttentionProblem& problem) {
  const Fusion fusion = attention_graph(problem);
  const Descriptor graph = fusion.finish(nullptr).value();
  Descriptor heuristic(CUDNN_BACKEND_ENGINEHEUR_DESCRIPTOR);
  heuristic.set(CUDNN_ATTR_ENGINEHEUR_OPERATION_GRAPH, graph);
  heuristic.set(CUDNN_ATTR_ENGINEHEUR_MODE, CUDNN_HEUR_MODE_A);
  heuristic.set(CUDNN_ATTR_ENGINEHEUR_DEVICEPROP, device);
  return heuristic.finalize() == CUDNN_STATUS_SUCCESS &&
         !heuristic
              .get(CUDNN_ATTR_ENGINEHEUR_RESULTS, CUDNN_BACKEND_ENGINECFG_DESCRIPTOR,
                   heuristic.count(CUDNN_ATTR_ENGINEHEUR_RESULTS))
              .empty();
}

TEST(RealCudnn, OffersEnginesForOurGraphsOfAttention) {
  try {
    // cuDNN offers no engine unless it finds a driver, of which it asks nothing yet.
    const Library driver("The toolkit's stub of the driver", "stubs/libcuda.so");
    if (api().cudnnGetVersion() < kOldestVersionForAttention) GTEST_SKIP() << "cuDNN is too old";
  } catch (const c10::Error& error) {
    GTEST_SKIP() << error.what();
  }
  for (const int architecture : {80, 90, 100}) {
    const std::string description = description_of(architecture);
    Descriptor device(CUDNN_BACKEND_DEVICEPROP_DESCRIPTOR);
    device.set(CUDNN_ATTR_DEVICEPROP_JSON_REPRESENTATION, std::span<const char>(description));
    ASSERT_EQ(device.finalize(), CUDNN_STATUS_SUCCESS);
    for (const Pass pass : {Pass::kInference, Pass::kForward, Pass::kBackward}) {
      for (const bool is_causal : {false, true}) {
        for (const bool has_mask : {false, true}) {
          EXPECT_TRUE(has_engine(device, problem_of(pass, is_causal, has_mask)))
              << "sm_" << architecture << ", pass " << static_cast<int>(pass) << ", causal "
              << is_causal << ", mask " << has_mask;
        }
      }
      EXPECT_FALSE(has_engine(device, problem_of(pass, false, false, /*head_size=*/12)));
    }
  }
}

}  // namespace
}  // namespace at::cuda::cudnn

#endif
