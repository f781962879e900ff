#pragma once

#include "taper/aten/core/error.h"
