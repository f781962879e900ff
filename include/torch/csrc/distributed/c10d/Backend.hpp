#pragma once

#include <ATen/ATen.h>

#include "taper/distributed/process_group.h"
