#pragma once

#include <ATen/ATen.h>

#include "taper/autograd/autograd.h"
