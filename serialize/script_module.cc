#include "taper/serialize/script_module.h"

#include <algorithm>
#include <set>

#include "taper/aten/core/grad_mode.h"
#include "taper/serialize/formats/file.h"
#include "taper/serialize/io/limits.h"
#include "taper/serialize/io/text.h"
#include "taper/serialize/key_table.h"

torch::jit::Module c10::IValue::toModule() const { return torch::jit::Module(toObject()); }

c10::QualifiedName::QualifiedName(const std::string& qualified) : qualified_(qualified) {
  const size_t dot = qualified.rfind('.');
  if (dot != std::string::npos) prefix_ = qualified.substr(0, dot);
  name_ = qualified.substr(dot + 1);
}

namespace torch::jit {
namespace {

namespace detail = serialize::detail;
using ivalue::Object;

template <class T>
std::vector<T> values_of(const std::vector<Named<T>>& named) {
  std::vector<T> values;
  for (const Named<T>& item : named) values.push_back(item.value);
  return values;
}

void list_modules(const Module& module, const std::string& path, std::vector<Named<Module>>& all) {
  detail::check_path_length(path);
  all.push_back({path, module});
  for (const auto& [name, child] : module.named_children()) {
    list_modules(child, detail::dotted(path, name), all);
  }
}

// Makes a tree of modules from a file that has none: a dict with names for keys is a submodule, and
// so is what comes before a dot.
class TreeBuilder {
 public:
  explicit TreeBuilder(const std::vector<std::string>& buffers)
      : buffers_(buffers.begin(), buffers.end()) {}

  intrusive_ptr<Object> module(const IValue& container, const std::string& path, int depth) const {
    const auto root = make_intrusive<Object>();
    const detail::KeyTable table(container);
    for (const std::string& key : table.keys_after("")) {
      const std::string below = detail::dotted(path, key);
      detail::check_path_length(below);
      add(*root, key, *table.find(key), below, depth);
    }
    return root;
  }

 private:
  static bool is_module(const IValue& value) {
    const auto is_name = [](const auto& entry) { return entry.key().isString(); };
    return value.isGenericDict() && std::ranges::all_of(value.toGenericDict(), is_name);
  }

  void add(Object& parent, const std::string& key, const IValue& value, const std::string& path,
           int depth) const {
    TORCH_CHECK(depth <= detail::kMaxNesting, "jit::load: ", detail::quote(path),
                " nests deeper than the limit of ", detail::kMaxNesting);
    if (const size_t dot = key.find('.'); dot != std::string::npos) {
      const IValue& child =
          parent.attributes.insert(key.substr(0, dot), make_intrusive<Object>()).first->value();
      if (child.isObject())
        return add(*child.toObject(), key.substr(dot + 1), value, path, depth + 1);
    }
    const IValue attribute = is_module(value) ? module(value, path, depth + 1) : value;
    TORCH_CHECK(parent.attributes.insert(key, attribute).second, "jit::load: ", detail::quote(path),
                " is both a value and a module; read the file with an InputArchive");
    if (value.isTensor())
      (buffers_.contains(path) ? parent.buffers : parent.parameters).push_back(key);
  }

  std::set<std::string> buffers_;
};

Module as_module(const detail::Contents& contents) {
  if (contents.value.isObject()) return contents.value.toModule();
  return Module(TreeBuilder(contents.buffers).module(contents.value, "", 0));
}

}  // namespace

Module::Module() : Module(make_intrusive<Object>()) {}
Module::Module(intrusive_ptr<Object> object)
    : object_(std::move(object)),
      type_(std::make_shared<c10::ClassType>(object_->type_name.empty() ? "__torch__.Module"
                                                                        : object_->type_name)) {}

std::vector<Named<Module>> Module::scope(bool recurse) const {
  if (recurse) return named_modules();
  return {{"", *this}};
}

std::vector<Named<Tensor>> Module::tensors(std::vector<std::string> Object::* names,
                                           bool recurse) const {
  std::vector<Named<Tensor>> found;
  for (const auto& [path, module] : scope(recurse)) {
    for (const std::string& name : (*module.object_).*names) {
      const IValue value = module.object_->attributes.at(name);
      if (value.isTensor()) found.push_back({detail::dotted(path, name), value.toTensor()});
    }
  }
  return found;
}

std::vector<Named<Tensor>> Module::named_parameters(bool recurse) const {
  return tensors(&Object::parameters, recurse);
}

std::vector<Named<Tensor>> Module::named_buffers(bool recurse) const {
  return tensors(&Object::buffers, recurse);
}

std::vector<Named<IValue>> Module::named_attributes(bool recurse) const {
  std::vector<Named<IValue>> found;
  for (const auto& [path, module] : scope(recurse)) {
    for (const auto& entry : module.object_->attributes) {
      found.push_back({detail::dotted(path, entry.key()), entry.value()});
    }
  }
  return found;
}

std::vector<Named<Module>> Module::named_children() const {
  std::vector<Named<Module>> children;
  for (const auto& entry : object_->attributes) {
    if (entry.value().isObject()) children.push_back({entry.key(), entry.value().toModule()});
  }
  return children;
}

std::vector<Named<Module>> Module::named_modules() const {
  std::vector<Named<Module>> all;
  list_modules(*this, "", all);
  return all;
}

std::vector<Tensor> Module::parameters(bool recurse) const {
  return values_of(named_parameters(recurse));
}
std::vector<Tensor> Module::buffers(bool recurse) const {
  return values_of(named_buffers(recurse));
}
std::vector<IValue> Module::attributes(bool recurse) const {
  return values_of(named_attributes(recurse));
}
std::vector<Module> Module::children() const { return values_of(named_children()); }
std::vector<Module> Module::modules() const { return values_of(named_modules()); }

std::optional<IValue> Module::find(const std::string& path) const {
  const auto& attributes = object_->attributes;
  if (attributes.contains(path)) return attributes.at(path);
  const size_t dot = path.find('.');
  const auto child = attributes.find(path.substr(0, dot));
  if (child == attributes.end() || !child->value().isObject()) return std::nullopt;
  return child->value().toModule().find(path.substr(dot + 1));
}

bool Module::hasattr(const std::string& name) const { return find(name).has_value(); }

IValue Module::attr(const std::string& name) const {
  std::optional<IValue> value = find(name);
  TORCH_CHECK(value.has_value(), "jit::Module: it does not have a field with name ",
              detail::quote(name), ", only ",
              detail::quote(detail::KeyTable(object_).keys_after("")));
  return std::move(*value);
}

IValue Module::attr(const std::string& name, IValue or_else) const {
  return find(name).value_or(std::move(or_else));
}

void Module::setattr(const std::string& name, IValue value) const {
  TORCH_CHECK(object_->attributes.contains(name), "jit::Module: it has no attribute ",
              detail::quote(name), " of its own");
  object_->attributes.insert_or_assign(name, std::move(value));
}

void Module::train(bool on) const {
  for (const Module& module : modules())
    module.object_->attributes.insert_or_assign("training", on);
}

bool Module::is_training() const { return attr("training", true).toBool(); }

void Module::to(Device device, ScalarType dtype, bool non_blocking) const {
  convert(device, dtype, non_blocking);
}
void Module::to(ScalarType dtype, bool non_blocking) const {
  convert(std::nullopt, dtype, non_blocking);
}
void Module::to(Device device, bool non_blocking) const {
  convert(device, std::nullopt, non_blocking);
}

void Module::convert(std::optional<Device> device, std::optional<ScalarType> dtype,
                     bool non_blocking) const {
  const NoGradGuard no_grad;
  for (const std::vector<Tensor>& group : {parameters(), buffers()}) {
    for (const Tensor& tensor : group) {
      const ScalarType own = tensor.scalar_type();
      tensor.set_data(tensor.to(device.value_or(tensor.device()),
                                isFloatingType(own) ? dtype.value_or(own) : own, non_blocking));
    }
  }
}

IValue Module::forward(const std::vector<IValue>& /*inputs*/) const { refuse_to_run("forward"); }

void Module::refuse_to_run(const std::string& method) {
  TORCH_CHECK_NOT_IMPLEMENTED(
      false, "jit::Module: Taper reads an archive's data but cannot run its TorchScript method '",
      method, "'; write the model as a torch::nn::Module, and torch::load the same file into it");
}

Module load(const std::string& filename, std::optional<Device> device) {
  const auto open = [&] { return detail::Source::of_file(filename); };
  return as_module(detail::read_file(filename, open, device));
}

Module load(std::istream& stream, std::optional<Device> device) {
  const auto open = [&] { return detail::Source::of_stream(stream); };
  return as_module(detail::read_file("the stream", open, device));
}

}  // namespace torch::jit
