#pragma once

#include "taper/aten/core/version.h"
