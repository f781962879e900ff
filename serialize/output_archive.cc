#include "taper/serialize/output_archive.h"

#include <ostream>

#include "taper/serialize/formats/file.h"
#include "taper/serialize/io/limits.h"
#include "taper/serialize/io/text.h"

namespace torch::serialize {
namespace {

void list_buffers(const IValue& value, const std::string& path, int depth,
                  std::vector<std::string>& paths) {
  // Writing refuses what is deeper.
  if (!value.isObject() || depth > detail::kMaxNesting) return;
  const intrusive_ptr<ivalue::Object> object = value.toObject();
  for (const std::string& name : object->buffers) paths.push_back(detail::dotted(path, name));
  for (const auto& entry : object->attributes) {
    list_buffers(entry.value(), detail::dotted(path, entry.key()), depth + 1, paths);
  }
}

detail::Contents contents_of(const IValue& value) {
  detail::Contents contents{value};
  list_buffers(value, "", 0, contents.buffers);
  return contents;
}

}  // namespace

OutputArchive::OutputArchive() : value_(make_intrusive<ivalue::Object>()) {}
OutputArchive::OutputArchive(const std::shared_ptr<jit::CompilationUnit>& /*unused*/)
    : OutputArchive() {}
OutputArchive::OutputArchive(OutputArchive&& other) noexcept = default;
OutputArchive& OutputArchive::operator=(OutputArchive&& other) noexcept = default;
OutputArchive::~OutputArchive() = default;

OutputArchive OutputArchive::of(IValue value) {
  OutputArchive archive;
  archive.value_ = std::move(value);
  return archive;
}

ivalue::Object& OutputArchive::entries() const {
  TORCH_CHECK(value_.isObject(), "OutputArchive: it holds a single ", value_.tagKind(),
              ", and has no keys");
  return *value_.toObject();
}

void OutputArchive::write(const std::string& key, const IValue& value) {
  ivalue::Object& object = entries();
  const bool is_new = object.attributes.insert_or_assign(key, value).second;
  if (!is_new) std::erase(object.buffers, key);
}

void OutputArchive::write(const std::string& key, const Tensor& tensor, bool is_buffer) {
  write(key, IValue(tensor));
  if (is_buffer) entries().buffers.push_back(key);
}

void OutputArchive::write(const std::string& key, const OutputArchive& nested) {
  TORCH_CHECK(&nested != this, "OutputArchive: an archive cannot hold itself");
  write(key, nested.value_);
}

void OutputArchive::write_flat(const std::string& prefix, const OutputArchive& nested) {
  TORCH_CHECK(&nested != this, "OutputArchive: an archive cannot hold itself");
  for (const auto& entry : nested.entries().attributes) {
    write(detail::dotted(prefix, entry.key()), entry.value());
  }
  for (const std::string& name : nested.entries().buffers) {
    entries().buffers.push_back(detail::dotted(prefix, name));
  }
}

void OutputArchive::save_to(const std::string& filename) const {
  detail::write_file(contents_of(value_), filename);
}

void OutputArchive::save_to(std::ostream& stream) const {
  const std::vector<char> bytes = detail::write_bytes(contents_of(value_));
  stream.write(bytes.data(), std::ssize(bytes)).flush();
  TORCH_CHECK(stream, "save: the stream has failed, or could not be opened");
}

void OutputArchive::save_to(const WriteFunction& function) const {
  TORCH_CHECK(function, "save: got an empty function");
  const std::vector<char> bytes = detail::write_bytes(contents_of(value_));
  const size_t written = function(bytes.data(), bytes.size());
  TORCH_CHECK(written == bytes.size(), "save: the function wrote ", written, " of ", bytes.size(),
              " bytes");
}

std::shared_ptr<jit::CompilationUnit> OutputArchive::compilation_unit() {
  return std::make_shared<jit::CompilationUnit>();
}

}  // namespace torch::serialize
