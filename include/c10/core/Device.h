#pragma once

#include "taper/aten/core/device.h"
