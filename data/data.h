#pragma once

#include "taper/data/data_loader.h"
#include "taper/data/dataset.h"
#include "taper/data/example.h"
#include "taper/data/mnist.h"
#include "taper/data/samplers.h"
#include "taper/data/transforms.h"
