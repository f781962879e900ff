#pragma once

#include "taper/aten/dlpack/dlpack.gen.h"
