#pragma once

#include "taper/aten/cpu/simd/targets.h"

// Highway comes after targets.h.
#include <gtest/gtest.h>
#include <hwy/targets.h>

#include <cstdint>

namespace at::cpu {

/// Calls `check` once with each instruction set that the library and this machine both have.
template <class Check>
void for_each_instruction_set(Check check) {
  for (int64_t target : hwy::SupportedAndGeneratedTargets()) {
    SCOPED_TRACE(hwy::TargetName(target));
    hwy::SetSupportedTargetsForTest(target);
    check();
    hwy::SetSupportedTargetsForTest(0);
  }
}

}  // namespace at::cpu
