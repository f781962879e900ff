#include "taper/nn/module.h"

#include <mutex>
#include <ostream>
#include <typeindex>
#include <unordered_map>
#include <unordered_set>

#include "taper/aten/core/grad_mode.h"
#include "taper/serialize/io/text.h"

namespace torch::nn {
namespace {

// A module's class is not known while its constructor runs, so the name cannot be stored there.
const std::string& class_name(const std::type_info& type) {
  static std::mutex mutex;
  static auto& names = *new std::unordered_map<std::type_index, std::string>;
  const std::lock_guard lock(mutex);
  const auto [entry, is_new] = names.try_emplace(type);
  if (is_new) entry->second = detail::type_name(type);
  return entry->second;
}

void check_name(const std::string& kind, const std::string& name) {
  TORCH_CHECK(!name.empty(), kind, " name must not be empty");
  TORCH_CHECK(name.find('.') == std::string::npos, kind, " name must not contain a dot (got '",
              name, "')");
}

void check_floating(ScalarType dtype) {
  TORCH_CHECK_TYPE(isFloatingType(dtype) || isComplexType(dtype),
                   "Module::to only accepts floating point or complex dtypes, but got ", dtype);
}

using serialize::detail::dotted;

}  // namespace

std::shared_ptr<Module> detail::adopt(Module* module) { return std::shared_ptr<Module>(module); }

void detail::throw_empty_holder() {
  TORCH_CHECK(false, "Accessing empty ModuleHolder; assign a module to it first");
}

void detail::throw_wrong_module(const Module& module, const std::type_info& wanted) {
  TORCH_CHECK_TYPE(false, "Attempted to cast module of type ", type_name(typeid(module)),
                   " to type ", type_name(wanted));
}

Module::Module() : parameters_("Parameter"), buffers_("Buffer") {}
Module::Module(std::string name) : Module() { name_ = std::move(name); }
Module::Module(const Module&) = default;
Module::Module(Module&&) noexcept = default;
Module& Module::operator=(const Module&) = default;
Module& Module::operator=(Module&&) noexcept = default;
Module::~Module() = default;

const std::string& Module::name() const noexcept {
  return name_.empty() ? class_name(typeid(*this)) : name_;
}

Tensor& Module::register_parameter(std::string name, Tensor tensor, bool requires_grad) {
  check_name(parameters_.key_description(), name);
  TORCH_CHECK(!parameters_.contains(name), "Parameter '", name, "' already defined");
  if (tensor.defined()) tensor.set_requires_grad(requires_grad);
  return parameters_.insert(std::move(name), std::move(tensor));
}

Tensor& Module::register_buffer(std::string name, Tensor tensor) {
  check_name(buffers_.key_description(), name);
  return buffers_.insert(std::move(name), std::move(tensor));
}

void Module::check_child(const std::string& name, const Module* child) const {
  check_name(links_.children().key_description(), name);
  TORCH_CHECK(child != nullptr, "Submodule '", name, "' is a null pointer");
  child->apply([&](const Module& descendant) {
    TORCH_CHECK(&descendant != this, "Submodule '", name, "' would contain itself");
  });
}

void Module::add_child(std::string name, std::shared_ptr<Module> child) {
  check_child(name, child.get());
  links_.insert(std::move(name), child);
}

void Module::replace_child(const std::string& name, std::shared_ptr<Module> child) {
  check_child(name, child.get());
  links_.replace(name, std::move(child));
}

void Module::unregister_module(const std::string& name) {
  TORCH_CHECK(links_.children().contains(name), "No Module with name `", name, "` is registered");
  links_.erase(name);
}

Module::TensorDict Module::collect(TensorDict Module::* tensors, bool recurse) const {
  TensorDict result;
  std::unordered_set<const TensorImpl*> seen;
  const auto add_own = [&](const std::string& prefix, const Module& module) {
    for (const auto& item : module.*tensors) {
      if (!item->defined() || !seen.insert(item->unsafeGetTensorImpl()).second) continue;
      result.insert(dotted(prefix, item.key()), item.value());
    }
  };
  recurse ? apply(add_own) : add_own("", *this);
  return result;
}

std::vector<Tensor> Module::parameters(bool recurse) const {
  return named_parameters(recurse).values();
}

OrderedDict<std::string, Tensor> Module::named_parameters(bool recurse) const {
  return collect(&Module::parameters_, recurse);
}

std::vector<Tensor> Module::buffers(bool recurse) const { return named_buffers(recurse).values(); }

OrderedDict<std::string, Tensor> Module::named_buffers(bool recurse) const {
  return collect(&Module::buffers_, recurse);
}

std::vector<std::shared_ptr<Module>> Module::modules(bool include_self) const {
  return named_modules("", include_self).values();
}

OrderedDict<std::string, std::shared_ptr<Module>> Module::named_modules(
    const std::string& name_prefix, bool include_self) const {
  OrderedDict<std::string, std::shared_ptr<Module>> result;
  if (include_self) result.insert(name_prefix, shared_self());
  std::unordered_set<const Module*> seen;
  const auto add = [&](const std::string& path, const std::shared_ptr<Module>& module) {
    if (seen.insert(module.get()).second) result.insert(path, module);
  };
  visit_descendants(add, name_prefix);
  return result;
}

std::vector<std::shared_ptr<Module>> Module::children() const { return links_.children().values(); }

OrderedDict<std::string, std::shared_ptr<Module>> Module::named_children() const {
  return links_.children();
}

std::shared_ptr<Module> Module::shared_self() const {
  const std::shared_ptr<const Module> self = weak_from_this().lock();
  TORCH_CHECK(self, "It looks like you attempted to retrieve your top-level module as a ",
              "shared_ptr, but it is not stored in one. Make ", name(), " with std::make_shared, ",
              "or pass include_self = false to modules() or named_modules()");
  return std::const_pointer_cast<Module>(self);
}

void Module::visit_descendants(const NamedModulePointerApplyFunction& function,
                               const std::string& prefix) const {
  // The function may register or replace modules, so this holds no iterator across a call.
  for (size_t i = 0; i < links_.children().size(); ++i) {
    const std::string path = dotted(prefix, links_.children()[i].key());
    const std::shared_ptr<Module> child = links_.children()[i].value();
    function(path, child);
    child->visit_descendants(function, path);
  }
}

void Module::apply(const ModuleApplyFunction& function) {
  function(*this);
  visit_descendants([&](const auto&, const auto& module) { function(*module); }, "");
}

void Module::apply(const ConstModuleApplyFunction& function) const {
  function(*this);
  visit_descendants([&](const auto&, const auto& module) { function(*module); }, "");
}

void Module::apply(const ModulePointerApplyFunction& function) const {
  function(shared_self());
  visit_descendants([&](const auto&, const auto& module) { function(module); }, "");
}

void Module::apply(const NamedModuleApplyFunction& function, const std::string& name_prefix) {
  function(name_prefix, *this);
  visit_descendants([&](const auto& path, const auto& module) { function(path, *module); },
                    name_prefix);
}

void Module::apply(const ConstNamedModuleApplyFunction& function,
                   const std::string& name_prefix) const {
  function(name_prefix, *this);
  visit_descendants([&](const auto& path, const auto& module) { function(path, *module); },
                    name_prefix);
}

void Module::apply(const NamedModulePointerApplyFunction& function,
                   const std::string& name_prefix) const {
  function(name_prefix, shared_self());
  visit_descendants(function, name_prefix);
}

void Module::train(bool on) {
  for (const auto& child : links_.children()) child.value()->train(on);
  is_training_ = on;
}

void Module::eval() { train(false); }

bool Module::is_training() const noexcept { return is_training_; }

void Module::to(Device device, ScalarType dtype, bool non_blocking) {
  check_floating(dtype);
  for (const auto& child : links_.children()) child.value()->to(device, dtype, non_blocking);
  convert_own_tensors(device, dtype, non_blocking);
}

void Module::to(ScalarType dtype, bool non_blocking) {
  check_floating(dtype);
  for (const auto& child : links_.children()) child.value()->to(dtype, non_blocking);
  convert_own_tensors(std::nullopt, dtype, non_blocking);
}

void Module::to(Device device, bool non_blocking) {
  for (const auto& child : links_.children()) child.value()->to(device, non_blocking);
  convert_own_tensors(device, std::nullopt, non_blocking);
}

void Module::convert_own_tensors(std::optional<Device> device, std::optional<ScalarType> dtype,
                                 bool non_blocking) {
  const NoGradGuard no_grad;
  // Members, optimizers and other modules hold these same tensors, so each keeps its identity.
  const auto convert = [&](const Tensor& tensor) {
    if (!tensor.defined()) return;
    const ScalarType own = tensor.scalar_type();
    // A complex tensor takes on the precision, and keeps its imaginary part.
    ScalarType wanted = isFloatingType(own) || isComplexType(own) ? dtype.value_or(own) : own;
    if (isComplexType(own)) wanted = toComplexType(wanted);
    const Tensor converted = tensor.to(device.value_or(tensor.device()), wanted, non_blocking);
    if (!converted.is_same(tensor)) tensor.set_data(converted);
  };
  for (const auto& parameter : parameters_) {
    convert(*parameter);
    if (parameter->defined() && parameter->is_leaf()) convert(parameter->grad());
  }
  for (const auto& buffer : buffers_) convert(*buffer);
}

void Module::zero_grad(bool set_to_none) {
  for (const auto& child : links_.children()) child.value()->zero_grad(set_to_none);
  for (auto& parameter : parameters_) {
    if (!parameter->defined() || !parameter->grad().defined()) continue;
    Tensor& grad = parameter->mutable_grad();
    grad = set_to_none ? Tensor() : grad.detach().zero_();
  }
}

void Module::pretty_print(std::ostream& stream) const { stream << name(); }

bool Module::is_serializable() const { return true; }

Module::DefaultArguments Module::forward_defaults() const { return {}; }

void Module::print_tree(std::ostream& stream, const std::string& indent) const {
  // Modules switch the stream to std::boolalpha, which its owner did not ask for.
  const auto flags = stream.flags();
  pretty_print(stream);
  stream.flags(flags);
  if (links_.children().is_empty()) return;
  stream << "(\n";
  for (const auto& child : links_.children()) {
    stream << indent << "  (" << child.key() << "): ";
    child.value()->print_tree(stream, indent + "  ");
    stream << '\n';
  }
  stream << indent << ')';
}

std::ostream& operator<<(std::ostream& stream, const Module& module) {
  module.print_tree(stream, "");
  return stream;
}

}  // namespace torch::nn
