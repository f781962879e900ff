#pragma once

#include <torch/types.h>

#include "taper/distributed/distributed.h"
