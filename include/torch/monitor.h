#pragma once

#include <torch/types.h>

#include "taper/monitor/profiler.h"
#include "taper/monitor/progress_bar.h"
#include "taper/monitor/summary_writer.h"
