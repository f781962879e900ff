// A CUDA machine with two devices, made of host code. One shared library stands in for the driver,
// NVRTC, cuBLASLt and cuDNN, and any program runs on it if TAPER_CUDA_LIBRARY_PATH names its
// folder.
//
// It is stricter than a GPU. Work is put off until something waits for it, the host cannot touch
// device memory, and each access of a kernel is checked. After a violation, every wait fails until
// the program asks the driver for the error's text, which says what was wrong.
#pragma once

#include <cuda.h>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <string>

namespace emulator {

// For the stand-ins.

/// The device of the calling thread's context, or -1 if it has none.
int current_device();

/// Queues `work` on a stream of the current device. Only such work can touch device memory.
void enqueue(CUstream stream, std::function<void()> work);

/// Whether the bytes lie within one live allocation of the current device, or within pinned memory.
/// If not, it reports a violation that mentions `what`.
bool check_device_range(const void* address, size_t bytes, const char* what);

/// Records that the program has broken a rule. Only the first is kept.
void report_violation(const std::string& message);

// For tests.

/// The first violation, or an empty string. Afterwards the driver works again.
std::string take_violation();

/// Mistakes that the emulator can put into correct code, to show that they would be noticed.
enum class Fault : uint8_t {
  /// `__syncthreads` does nothing.
  kMissingBarrier,
  /// `cuStreamWaitEvent` does nothing.
  kMissingStreamWait,
  /// Allocations are one byte shorter than asked.
  kShortAllocation,
  /// A GEMM's two inputs get each other's leading dimension.
  kSwappedLeadingDimension,
  /// cuDNN's engine for attention declines to run.
  kDeclinedAttention,
};

void plant(Fault fault, bool planted = true);
bool is_planted(Fault fault);

/// What the program has asked of the driver so far.
struct Counts {
  int64_t launches = 0, compilations = 0;
  /// Of device memory and of pinned memory.
  int64_t allocations = 0;
  /// Calls that keep the host waiting for a device.
  int64_t waits = 0;
  /// Runs of cuDNN's attention, forward or backward.
  int64_t attentions = 0;
};

Counts counts();

}  // namespace emulator
