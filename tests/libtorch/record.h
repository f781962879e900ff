#pragma once

#include <functional>
#include <iosfwd>
#include <optional>
#include <string>

#include "taper/tests/samples/trial.h"

namespace samples {

/// What one library made of one trial.
struct Record {
  std::string name;
  Observation observation;
  std::string nodes;  ///< The name of each result's `grad_fn`.
  std::string casts;  ///< The dtypes of the results under autocast.
  std::string error;  ///< Set if the op threw.
};

struct Tally {
  int passed = 0, failed = 0;
};

/// Returns what `fill` makes of an empty record, or else the first line of its error.
Record attempt(const std::string& name, const std::function<void(Record&)>& fill);

/// Writes in this machine's byte order: both builds run in one place.
void write(std::ostream& stream, const Record& record);

/// Reads the next record, if there is a whole one.
std::optional<Record> read(std::istream& stream);

}  // namespace samples
