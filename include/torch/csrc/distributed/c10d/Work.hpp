#pragma once

#include <ATen/ATen.h>

#include "taper/distributed/work.h"
