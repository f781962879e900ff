#pragma once

// Dropout's formula needs its scale.
#include "taper/aten/ops/random/shapes.h"
