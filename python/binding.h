// The one parser for the arguments of every function in the op table.
#pragma once

#include <string>
#include <vector>

#include "taper/python/conversions.h"
#include "taper/python/op_table.h"

namespace taper::python {

/// The arguments of a call as Python passes them. The values of `keywords` follow the others.
struct Call {
  ArrayRef<PyObject*> positional;
  ArrayRef<PyObject*> keywords;

  PyObject* keyword_value(size_t index) const { return positional.end()[index]; }
};

/// One overload, ready for calls.
class Signature {
 public:
  /// Evaluates the defaults among the names of `scope`.
  Signature(const Overload& overload, const py::dict& scope);

  const Overload& overload() const { return *overload_; }

  /// Converts the arguments of `call`, or says in `why`, if that is not null, why they do not fit.
  /// A 0-dimensional tensor passes for a number only if `reads_tensors`.
  bool bind(const Call& call, bool reads_tensors, Arguments& arguments, std::string* why) const;

 private:
  const Overload* overload_;
  std::vector<Value> defaults_;
};

/// As in "sum(input: Tensor, *, dtype: dtype | None = None)".
std::string describe(const char* name, const Overload& overload);

}  // namespace taper::python
