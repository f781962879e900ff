// Which graphs the stand-in has an engine for.
#pragma once

#include "taper/tests/emulator/cudnn_fusion.h"

namespace emulator {

/// Whether `fusion` is the manual's pattern for fused attention, forward or backward, within the
/// limits that hold from sm_80 on.
bool is_supported_attention(const Fusion& fusion);

}  // namespace emulator
