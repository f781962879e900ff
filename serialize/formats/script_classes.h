#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "taper/aten/ops/ivalue.h"
#include "taper/serialize/io/zip.h"

namespace torch::serialize::detail {

/// Tells a TorchScript module's parameters and buffers from its other tensors. Only its source
/// does, in two lines at the top of each class, and nothing else of that source is read.
class ScriptClasses {
 public:
  /// The sources are in `folder` of `zip`.
  ScriptClasses(const ZipReader& zip, std::string folder) : zip_(zip), folder_(std::move(folder)) {}

  void describe(ivalue::Object& object);

 private:
  struct Members {
    std::set<std::string> parameters, buffers;
  };
  using Classes = std::map<std::string, Members>;

  const Classes& classes_in(const std::string& module);

  const ZipReader& zip_;
  std::string folder_;
  std::map<std::string, Classes> modules_;
};

}  // namespace torch::serialize::detail
