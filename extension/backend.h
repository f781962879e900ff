#pragma once

// For libraries that add a type of device, or kernels for one dtype. See docs/extending.md.

#include <cstdint>

#include "taper/aten/aten.h"
#include "taper/aten/ops/kernel_tables.gen.h"
#include "taper/extension/loading.h"

namespace at {

/// Makes a device type usable. The caller keeps both objects alive for as long as the process runs.
///
/// It sets the kernels that only copy, which use `DeviceRuntime::copy`. Set any others with
/// `kernels::<id>.set`.
void register_backend(DeviceType type, Allocator& allocator, DeviceRuntime& runtime);

/// Counts the changes to the layout of the classes that kernels and runtimes see.
inline constexpr uint32_t kBackendInterface = 2;

/// Throws unless a library that was built with these numbers fits this build of Taper.
void check_backend_version(const char* name, uint32_t interface, uint32_t signatures);

}  // namespace at

/// Starts a block that runs when its library is loaded, if that was built against this Taper.
#define TAPER_BACKEND(name)                                                                      \
  static void taper_backend_##name();                                                            \
  [[maybe_unused]] static const bool taper_backend_has_run_##name =                              \
      ::torch::detail::run_registration([] {                                                     \
        ::at::check_backend_version(#name, ::at::kBackendInterface, ::at::kernels::kSignatures); \
        taper_backend_##name();                                                                  \
      });                                                                                        \
  static void taper_backend_##name()
