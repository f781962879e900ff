#pragma once

#include <torch/torch.h>

#include "taper/python/extension.h"
