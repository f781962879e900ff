#pragma once

#include "taper/aten/core/tensor_options.h"
