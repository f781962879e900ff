#pragma once

#include <torch/types.h>

#include "taper/nn/nn.h"
