#pragma once

#include <iosfwd>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "taper/aten/ops/ivalue.h"

namespace torch::jit {

using c10::IValue;

/// Something in a module, and its path.
template <class T>
struct Named {
  std::string name;
  T value;
};

/// The data of a TorchScript module, without its code. Copies share it.
class Module {
 public:
  Module();
  explicit Module(intrusive_ptr<ivalue::Object> object);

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
};

namespace script {
using Module = jit::Module;
}  // namespace script

/// Reads a TorchScript archive, or any other file that `torch::load` reads, as a module.
Module load(const std::string& filename, std::optional<Device> device = std::nullopt);
Module load(std::istream& stream, std::optional<Device> device = std::nullopt);

}  // namespace torch::jit
