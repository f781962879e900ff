#include "taper/serialize/formats/script_classes.h"

#include <absl/strings/str_replace.h>
#include <absl/strings/str_split.h>
#include <absl/strings/strip.h>

#include "taper/serialize/io/tensor_bytes.h"

namespace torch::serialize::detail {
namespace {

// Reads `["weight", "bias", ]`.
std::set<std::string> quoted_names(std::string_view list) {
  std::set<std::string> names;
  bool is_inside = false;
  for (const std::string_view piece : absl::StrSplit(list, '"')) {
    if (std::exchange(is_inside, !is_inside)) names.emplace(piece);
  }
  return names;
}

}  // namespace

void ScriptClasses::describe(ivalue::Object& object) {
  const size_t dot = object.type_name.rfind('.');
  const Classes& classes = classes_in(object.type_name.substr(0, dot));
  const auto found = classes.find(object.type_name.substr(dot + 1));
  if (found == classes.end()) return;
  for (const auto& attribute : object.attributes) {
    const std::string& name = attribute.key();
    if (found->second.parameters.contains(name)) object.parameters.push_back(name);
    if (found->second.buffers.contains(name)) object.buffers.push_back(name);
  }
}

const ScriptClasses::Classes& ScriptClasses::classes_in(const std::string& module) {
  const auto [entry, is_new] = modules_.try_emplace(module);
  Classes& classes = entry->second;
  const std::string record = folder_ + absl::StrReplaceAll(module, {{".", "/"}}) + ".py";
  if (!is_new || !zip_.contains(record)) return classes;

  const Storage source = zip_.read(record);
  Members* members = nullptr;
  for (std::string_view line : absl::StrSplit(text_of(source), '\n')) {
    if (absl::ConsumePrefix(&line, "class ")) {
      members = &classes[std::string(line.substr(0, line.find_first_of("(:")))];
    } else if (members != nullptr && absl::ConsumePrefix(&line, "  __parameters__ = ")) {
      members->parameters = quoted_names(line);
    } else if (members != nullptr && absl::ConsumePrefix(&line, "  __buffers__ = ")) {
      members->buffers = quoted_names(line);
    }
  }
  return classes;
}

}  // namespace torch::serialize::detail
