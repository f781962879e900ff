#pragma once

#include "taper/aten/aten.h"
