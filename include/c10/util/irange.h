#pragma once

#include "taper/aten/core/irange.h"
