// Limits Highway to AVX-512, AVX2 and the SSE2 baseline, since every target compiles every kernel
// again. A kernel file includes this before any Highway header:
//
//   #include "taper/aten/cpu/simd/targets.h"
//   #undef HWY_TARGET_INCLUDE
//   #define HWY_TARGET_INCLUDE "taper/aten/cpu/family/this_file.cc"
//   #include <hwy/foreach_target.h>
//   #include "taper/aten/cpu/simd/vec_math.h"
//
// Its vector code goes in `at::cpu::HWY_NAMESPACE`, between HWY_BEFORE_NAMESPACE() and
// HWY_AFTER_NAMESPACE(), and is reached through HWY_EXPORT and HWY_DYNAMIC_DISPATCH.
#pragma once

#ifdef HIGHWAY_HWY_DETECT_TARGETS_H_
#error "Include taper/aten/cpu/simd/targets.h before any Highway header."
#endif

// Highway drops the targets below the compiler's baseline, so -mavx2 and the like still build.
#define HWY_ATTAINABLE_TARGETS_X86 HWY_ENABLED(HWY_STATIC_TARGET | HWY_AVX2 | HWY_AVX3)

#include <hwy/detect_targets.h>
