#pragma once

#include <ATen/ATen.h>

#include "taper/distributed/types.h"
