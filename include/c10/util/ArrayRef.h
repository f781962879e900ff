#pragma once

#include "taper/aten/core/array_ref.h"
