#pragma once

#include <torch/types.h>

#include "taper/serialize/checkpoint.h"
#include "taper/serialize/script_module.h"
#include "taper/serialize/serialize.h"
