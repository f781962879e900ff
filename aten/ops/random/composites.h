#pragma once

// The random factories are put together as the others are.
#include "taper/aten/ops/creation/composites.h"
