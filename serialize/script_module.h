#pragma once

#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "taper/aten/ops/ivalue.h"

namespace c10 {

/// A dotted name, such as "__torch__.models.Net".
class QualifiedName {
 public:
  explicit QualifiedName(const std::string& qualified);

  const std::string& qualifiedName() const { return qualified_; }
  /// What is before and after the last dot.
  const std::string& prefix() const { return prefix_; }
  const std::string& name() const { return name_; }

 private:
  std::string qualified_, prefix_, name_;
};

/// The class of a TorchScript module, of which Taper knows only the name.
class ClassType {
 public:
  explicit ClassType(const std::string& name) : name_(name) {}
  const std::optional<QualifiedName>& name() const { return name_; }

 private:
  std::optional<QualifiedName> name_;
};
using ClassTypePtr = std::shared_ptr<ClassType>;

}  // namespace c10

namespace torch::jit {

using c10::IValue;

/// Something in a module, and its path.
template <class T>
struct Named {
  std::string name;
  T value;
};

class Module;
using Stack = std::vector<IValue>;
using NameTensor = Named<Tensor>;
using NameValue = Named<IValue>;
using NameModule = Named<Module>;
using parameter_list = std::vector<Tensor>;
using buffer_list = std::vector<Tensor>;
using attribute_list = std::vector<IValue>;
using module_list = std::vector<Module>;
using named_parameter_list = std::vector<NameTensor>;
using named_buffer_list = std::vector<NameTensor>;
using named_attribute_list = std::vector<NameValue>;
using named_module_list = std::vector<NameModule>;

/// The data of a TorchScript module, without its code. Copies share it.
class Module {
 public:
  Module();
  explicit Module(intrusive_ptr<ivalue::Object> object);

  /// Its class, which is "__torch__.Module" unless the file names one.
  c10::ClassTypePtr type() const { return type_; }

  /// Each lists what is in the tree, or in this module alone.
  std::vector<Named<Tensor>> named_parameters(bool recurse = true) const;
  std::vector<Named<Tensor>> named_buffers(bool recurse = true) const;
  std::vector<Named<IValue>> named_attributes(bool recurse = true) const;
  std::vector<Tensor> parameters(bool recurse = true) const;
  std::vector<Tensor> buffers(bool recurse = true) const;
  std::vector<IValue> attributes(bool recurse = true) const;

  /// The direct submodules.
  std::vector<Named<Module>> named_children() const;
  std::vector<Module> children() const;
  /// This module and all below it.
  std::vector<Named<Module>> named_modules() const;
  std::vector<Module> modules() const;

  /// An attribute, by its name or by a path such as "fc.weight".
  bool hasattr(const std::string& name) const;
  IValue attr(const std::string& name) const;
  IValue attr(const std::string& name, IValue or_else) const;
  /// Replaces one of this module's own attributes.
  void setattr(const std::string& name, IValue value) const;

  /// The attribute "training", throughout the tree.
  void train(bool on = true) const;
  void eval() const { train(false); }
  bool is_training() const;

  /// Moves the parameters and buffers in place. Only floating ones change dtype.
  void to(Device device, ScalarType dtype, bool non_blocking = false) const;
  void to(ScalarType dtype, bool non_blocking = false) const;
  void to(Device device, bool non_blocking = false) const;

  /// These throw, because Taper cannot run TorchScript.
  IValue forward(const std::vector<IValue>& inputs) const;
  IValue operator()(const std::vector<IValue>& inputs) const { return forward(inputs); }
  template <class... Arguments>
  IValue run_method(const std::string& name, const Arguments&... /*arguments*/) const {
    refuse_to_run(name);
  }

  /// All its attributes, which `nn::Module::load_state_dict` takes.
  const intrusive_ptr<ivalue::Object>& _ivalue() const { return object_; }

 private:
  [[noreturn]] static void refuse_to_run(const std::string& method);
  std::optional<IValue> find(const std::string& path) const;
  std::vector<Named<Module>> scope(bool recurse) const;
  std::vector<Named<Tensor>> tensors(std::vector<std::string> ivalue::Object::* names,
                                     bool recurse) const;
  void convert(std::optional<Device> device, std::optional<ScalarType> dtype,
               bool non_blocking) const;

  intrusive_ptr<ivalue::Object> object_;
  c10::ClassTypePtr type_;
};

namespace script {
using Module = jit::Module;
}  // namespace script

/// Reads a TorchScript archive, or any other file that `torch::load` reads, as a module.
Module load(const std::string& filename, std::optional<Device> device = std::nullopt);
Module load(std::istream& stream, std::optional<Device> device = std::nullopt);

}  // namespace torch::jit
