#pragma once

#include <torch/types.h>

#include "taper/data/data.h"
