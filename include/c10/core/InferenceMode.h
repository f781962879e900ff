#pragma once

#include "taper/aten/core/grad_mode.h"
