#pragma once

#include "taper/aten/core/scalar_type.h"
