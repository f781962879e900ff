#include "taper/serialize/input_archive.h"

#include <absl/strings/numbers.h>

#include <cmath>

#include "taper/aten/ops/functions.h"
#include "taper/serialize/formats/file.h"
#include "taper/serialize/io/text.h"
#include "taper/serialize/key_table.h"
#include "taper/serialize/loading.h"

namespace torch::serialize {
namespace {

using detail::quote;
using detail::Source;

}  // namespace

InputArchive::InputArchive() : InputArchive(c10::impl::GenericDict()) {}

InputArchive::InputArchive(IValue value, std::string name)
    : loading_(std::make_shared<detail::Loading>(std::move(name), std::nullopt)),
      table_(std::make_shared<detail::KeyTable>(std::move(value))) {}

InputArchive::InputArchive(InputArchive&& other) noexcept = default;
InputArchive& InputArchive::operator=(InputArchive&& other) noexcept = default;
InputArchive::~InputArchive() = default;

void InputArchive::open(const std::string& name, function_ref<Source()> source,
                        std::optional<Device> device) {
  *this = InputArchive(detail::read_file(name, source, device).value);
  loading_ = std::make_shared<detail::Loading>("load: " + name, device);
}

void InputArchive::load_from(const std::string& filename, std::optional<Device> device) {
  open(filename, [&] { return Source::of_file(filename); }, device);
}

void InputArchive::map_from(const std::string& filename, std::optional<Device> device) {
  open(filename, [&] { return Source::of_file(filename, /*is_mapped=*/true); }, device);
}

void InputArchive::load_from(std::istream& stream, std::optional<Device> device) {
  open("the stream", [&] { return Source::of_stream(stream); }, device);
}

void InputArchive::load_from(const char* data, size_t size, std::optional<Device> device) {
  TORCH_CHECK(data != nullptr || size == 0, "load: the data is a null pointer");
  open("the data", [&] { return Source::of_memory({data, size}); }, device);
}

void InputArchive::load_from(const ReadFunction& read, const std::function<size_t()>& size,
                             std::optional<Device> device) {
  TORCH_CHECK(read && size, "load: got an empty function");
  open("the data", [&] { return Source(size(), read); }, device);
}

std::vector<std::string> InputArchive::keys() const { return table_->keys_after(prefix_); }

bool InputArchive::contains(const std::string& key) const {
  return table_->find(prefix_ + key) != nullptr || table_->has_prefix(prefix_ + key + ".");
}

IValue InputArchive::value() const {
  if (prefix_.empty()) return table_->container();
  const c10::impl::GenericDict dict;
  for (const std::string& key : keys()) dict.insert(key, *table_->find(prefix_ + key));
  return dict;
}

std::string InputArchive::path_of(const std::string& key) const {
  return detail::dotted(table_path_, prefix_ + key);
}

const IValue* InputArchive::find(const std::string& key) const {
  const IValue* value = table_->find(prefix_ + key);
  if (value != nullptr && value->isTensor()) loading_->note_read(path_of(key));
  return value;
}

const IValue& InputArchive::require(const std::string& key, const char* kind) const {
  const IValue* value = find(key);
  if (value == nullptr) fail_missing(key, kind);
  return *value;
}

void InputArchive::fail_missing(const std::string& key, const char* kind) const {
  const IValue* other = table_->find(prefix_ + key);
  loading_->fail(
      str("No such serialized ", kind, " ", quote(path_of(key)),
          other != nullptr ? "; it is a " + other->tagKind() : "; beside it are " + quote(keys())));
}

void InputArchive::fail(const std::string& key, const std::string& fault) const {
  loading_->fail(str(quote(path_of(key)), " ", fault));
}

bool InputArchive::try_read(const std::string& key, IValue& value) const {
  if (!contains(key)) return false;
  const IValue* found = find(key);
  value = found != nullptr ? *found : child(key).value();
  return true;
}

bool InputArchive::try_read(const std::string& key, Tensor& tensor, bool /*is_buffer*/) const {
  const IValue* value = find(key);
  if (value == nullptr || !(value->isTensor() || value->isNone())) return false;
  const Tensor source = value->isNone() ? Tensor() : value->toTensor();
  const bool is_leaf = tensor.defined() && tensor.is_leaf();
  if (is_leaf && tensor.requires_grad()) {
    restore(key, tensor);
  } else if (is_leaf && source.defined() && tensor.layout() == source.layout()) {
    loading_->replace(tensor, source);
  } else {
    tensor = source;
  }
  return true;
}

bool InputArchive::try_read(const std::string& key, InputArchive& nested) const {
  const IValue* value = table_->find(prefix_ + key);
  if (!contains(key) || (value != nullptr && !detail::is_container(*value))) return false;
  nested = child(key);
  return true;
}

void InputArchive::read(const std::string& key, IValue& value) const {
  if (!try_read(key, value)) fail_missing(key, "IValue");
}

void InputArchive::read(const std::string& key, Tensor& tensor, bool is_buffer) const {
  if (!try_read(key, tensor, is_buffer)) fail_missing(key, "tensor");
}

void InputArchive::read(const std::string& key, InputArchive& nested) const {
  if (!try_read(key, nested)) fail_missing(key, "submodule");
}

InputArchive InputArchive::child(const std::string& key) const {
  InputArchive nested;
  nested.loading_ = loading_;
  const IValue* value = table_->find(prefix_ + key);
  if (value != nullptr && detail::is_container(*value)) {
    nested.table_ = table_->nested(prefix_ + key);
    nested.table_path_ = path_of(key);
  } else {
    nested.table_ = table_;
    nested.table_path_ = table_path_;
    nested.prefix_ = prefix_ + key + ".";
  }
  return nested;
}

void InputArchive::restore(const std::string& key, const Tensor& tensor) const {
  const IValue* value = find(key);
  if (value != nullptr && value->isTensor() && value->toTensor().defined()) {
    return loading_->restore(path_of(key), tensor, value->toTensor());
  }
  if (!loading_->is_in_transaction()) fail_missing(key, "tensor");
  loading_->note_missing(path_of(key), tensor);
}

IncompatibleKeys InputArchive::transact(function_ref<void()> steps, Refuse refuse) const {
  // The steps may load another file into this archive.
  const std::shared_ptr<detail::Loading> loading = loading_;
  if (loading->is_in_transaction()) {
    loading->attempt(steps);
    return {};
  }
  std::string path = path_of("");
  if (!path.empty()) path.pop_back();
  return loading->transact(steps, refuse, value(), path);
}

void InputArchive::check_missing() const { loading_->check_missing(); }

void InputArchive::set_transfer(Transfer transfer) { loading_->set_transfer(transfer); }

InputArchive InputArchive::sequence(const std::string& key) const {
  const IValue& value = require(key, "list");
  if (!value.isList() && !value.isTuple()) fail_missing(key, "list");
  return child(key);
}

Scalar InputArchive::number(const std::string& key) const {
  const IValue& value = require(key, "number");
  const bool is_tensor = value.isTensor() && value.toTensor().defined();
  if (is_tensor ? value.toTensor().numel() != 1 : !value.isScalar()) fail_missing(key, "number");
  return is_tensor ? value.toTensor().item() : value.toScalar();
}

void InputArchive::get_into(const std::string& key, bool& value) const {
  value = number(key).toBool();
}

void InputArchive::get_into(const std::string& key, int64_t& value) const {
  const Scalar saved = number(key);
  const double real = saved.toDouble();
  if (saved.isFloatingPoint() && (real != std::trunc(real) || std::abs(real) >= 0x1p63)) {
    fail(key, str("is ", real, " but must be a whole number"));
  }
  value = saved.toLong();
}

void InputArchive::get_into(const std::string& key, uint64_t& value) const {
  const IValue& saved = require(key, "number");
  const std::string_view text = saved.isString() ? saved.toStringView() : "";
  if (text.starts_with("0x") && absl::SimpleHexAtoi(text, &value)) return;
  const auto count = get<int64_t>(key);
  if (count < 0) fail(key, str("is ", count, " but must not be negative"));
  value = count;
}

void InputArchive::get_into(const std::string& key, double& value) const {
  value = number(key).toDouble();
}

void InputArchive::get_into(const std::string& key, std::string& value) const {
  const IValue& text = require(key, "string");
  if (!text.isString()) fail_missing(key, "string");
  value = text.toStringRef();
}

void InputArchive::get_into(const std::string& key, Tensor& value) const {
  const IValue& saved = require(key, "tensor");
  if (saved.isScalar()) {
    value = at::scalar_tensor(saved.toScalar(), saved.toScalar().type());
  } else if (!saved.isTensor() && !saved.isNone()) {
    fail_missing(key, "tensor");
  } else if (saved.isTensor() && saved.toTensor().defined()) {
    value = loading_->take(saved.toTensor());
  }
}

}  // namespace torch::serialize
