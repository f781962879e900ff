#pragma once

#include <ATen/ATen.h>

#include "taper/aten/dlpack/exchange.h"
