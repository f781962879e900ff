#pragma once

#include <torch/types.h>

#include "taper/optim/optim.h"
