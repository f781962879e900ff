#pragma once

#include <iosfwd>

#include "taper/tests/libtorch/record.h"

namespace samples {

/// Writes what the first `count` random programs give.
void record_programs(std::ostream& file, int count);

/// Checks them against those records, and prints what differs.
Tally check_programs(std::istream& file, int count);

}  // namespace samples
