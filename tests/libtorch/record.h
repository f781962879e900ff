#pragma once

#include <iosfwd>
#include <optional>
#include <string>

#include "taper/tests/samples/trial.h"

namespace samples {

/// What one library made of one trial.
struct Record {
  std::string name;
  Observation observation;
  std::string error;  ///< Set if the op threw.
};

/// Writes in this machine's byte order: both builds run in one place.
void write(std::ostream& stream, const Record& record);

/// Reads the next record, if there is a whole one.
std::optional<Record> read(std::istream& stream);

}  // namespace samples
