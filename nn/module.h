#pragma once

#include <functional>
#include <iosfwd>
#include <memory>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "taper/aten/ops/tensor.h"
#include "taper/nn/any_value.h"
#include "taper/nn/module_call.h"
#include "taper/nn/module_holder.h"
#include "taper/nn/ordered_dict.h"
#include "taper/serialize/serialize.h"

namespace torch::nn {

/// A node in a tree of parameters, buffers and submodules. A subclass registers those in its
/// constructor, and defines a `forward` of any signature.
class Module : public std::enable_shared_from_this<Module> {
 public:
  using ModuleApplyFunction = std::function<void(Module&)>;
  using ConstModuleApplyFunction = std::function<void(const Module&)>;
  using NamedModuleApplyFunction = std::function<void(const std::string&, Module&)>;
  using ConstNamedModuleApplyFunction = std::function<void(const std::string&, const Module&)>;
  using ModulePointerApplyFunction = std::function<void(const std::shared_ptr<Module>&)>;
  using NamedModulePointerApplyFunction =
      std::function<void(const std::string&, const std::shared_ptr<Module>&)>;

  Module();
  explicit Module(std::string name);
  /// A copy shares the tensors and submodules of the original; `clone` does not.
  Module(const Module& other);
  Module(Module&& other) noexcept;
  Module& operator=(const Module& other);
  Module& operator=(Module&& other) noexcept;
  virtual ~Module();

  /// The name given to the constructor, or else that of the module's class.
  const std::string& name() const noexcept;

  /// Registers a trainable tensor, which may be undefined. The reference lasts until the next call.
  Tensor& register_parameter(std::string name, Tensor tensor, bool requires_grad = true);
  /// Registers state that is not trained, such as a running mean.
  Tensor& register_buffer(std::string name, Tensor tensor);

  /// Registers a submodule and returns it.
  template <class M>
  std::shared_ptr<M> register_module(std::string name, std::shared_ptr<M> module) {
    add_child(std::move(name), module);
    return module;
  }
  template <class M>
  std::shared_ptr<M> register_module(std::string name, const ModuleHolder<M>& holder) {
    return register_module(std::move(name), holder.ptr());
  }

  /// Puts another submodule in the place of a registered one, and returns it.
  template <class M>
  std::shared_ptr<M> replace_module(const std::string& name, std::shared_ptr<M> module) {
    replace_child(name, module);
    return module;
  }
  template <class M>
  std::shared_ptr<M> replace_module(const std::string& name, const ModuleHolder<M>& holder) {
    return replace_module(name, holder.ptr());
  }

  /// Removes a registered submodule.
  void unregister_module(const std::string& name);

  /// The defined parameters of the tree, or of this module alone. A shared one is listed once.
  std::vector<Tensor> parameters(bool recurse = true) const;
  /// Likewise, by paths such as "encoder.0.weight".
  OrderedDict<std::string, Tensor> named_parameters(bool recurse = true) const;
  /// The defined buffers of the tree, or of this module alone. A shared one is listed once.
  std::vector<Tensor> buffers(bool recurse = true) const;
  OrderedDict<std::string, Tensor> named_buffers(bool recurse = true) const;

  /// The modules of the tree, parents first and each once. This one can be included only if a
  /// shared_ptr owns it.
  std::vector<std::shared_ptr<Module>> modules(bool include_self = true) const;
  OrderedDict<std::string, std::shared_ptr<Module>> named_modules(
      const std::string& name_prefix = {}, bool include_self = true) const;
  /// The direct submodules.
  std::vector<std::shared_ptr<Module>> children() const;
  OrderedDict<std::string, std::shared_ptr<Module>> named_children() const;

  /// Calls `function` on this module and then on each one below it.
  void apply(const ModuleApplyFunction& function);
  void apply(const ConstModuleApplyFunction& function) const;
  void apply(const ModulePointerApplyFunction& function) const;
  void apply(const NamedModuleApplyFunction& function, const std::string& name_prefix = {});
  void apply(const ConstNamedModuleApplyFunction& function,
             const std::string& name_prefix = {}) const;
  void apply(const NamedModulePointerApplyFunction& function,
             const std::string& name_prefix = {}) const;

  /// Adds a `ForwardPreHook` or a `ForwardHook`, after the others or before them. Hooks run in each
  /// call (see module_call.h), and copies and clones of the module have them too.
  template <class F>
  RemovableHandle register_forward_pre_hook(F hook, bool prepend = false) {
    static_assert(std::is_void_v<std::invoke_result_t<F&, Module&, std::vector<Tensor>&>>,
                  "a hook returns nothing; to replace an input, assign to it");
    return hooks_.add({std::move(hook), nullptr}, prepend);
  }
  template <class F>
  RemovableHandle register_forward_hook(F hook, bool prepend = false) {
    static_assert(
        std::is_void_v<
            std::invoke_result_t<F&, Module&, const std::vector<Tensor>&, std::vector<Tensor>&>>,
        "a hook returns nothing; to replace an output, assign to it");
    return hooks_.add({nullptr, std::move(hook)}, prepend);
  }

  /// Switches the tree between training and evaluation.
  virtual void train(bool on = true);
  void eval();
  virtual bool is_training() const noexcept;

  /// Moves the tree's tensors and their gradients in place. Only floating ones change dtype.
  virtual void to(Device device, ScalarType dtype, bool non_blocking = false);
  virtual void to(ScalarType dtype, bool non_blocking = false);
  virtual void to(Device device, bool non_blocking = false);

  /// Drops the tree's gradients, or fills them with zeros.
  virtual void zero_grad(bool set_to_none = true);

  /// Copies the tree and its tensors. Modules get this by deriving from `Cloneable`.
  virtual std::shared_ptr<Module> clone(const std::optional<Device>& device = std::nullopt) const;

  /// Writes the tree's tensors under their paths, as Python's state dict has them.
  virtual void save(serialize::OutputArchive& archive) const;
  /// Reads all of them, or throws and changes none. It ignores other keys.
  virtual void load(serialize::InputArchive& archive);

  /// The tensors that `save` writes, and not its other values. They share memory with the module's,
  /// and have no history.
  OrderedDict<std::string, Tensor> state_dict() const;
  /// Copies tensors into the tree by their paths, or throws and changes none. If `strict`, it
  /// throws when keys are missing or left over. With `assign`, the module's tensors become aliases
  /// of them.
  serialize::IncompatibleKeys load_state_dict(const OrderedDict<std::string, Tensor>& state,
                                              bool strict = true, bool assign = false);
  /// Likewise, from a dict that `pickle_load` or an archive gave.
  serialize::IncompatibleKeys load_state_dict(const IValue& state, bool strict = true,
                                              bool assign = false);

  /// This module as the class that the holder `H` holds, or null.
  template <class H>
  typename H::ContainedType* as() noexcept {
    return as<typename H::ContainedType>();
  }
  template <class H>
  const typename H::ContainedType* as() const noexcept {
    return as<typename H::ContainedType>();
  }
  /// This module as an `M`, or null.
  template <class M, class = std::enable_if_t<std::is_base_of_v<Module, M>>>
  M* as() noexcept {
    return dynamic_cast<M*>(this);
  }
  template <class M, class = std::enable_if_t<std::is_base_of_v<Module, M>>>
  const M* as() const noexcept {
    return dynamic_cast<const M*>(this);
  }

  /// Prints this module's own line. `operator<<` adds its submodules.
  virtual void pretty_print(std::ostream& stream) const;
  /// Whether a checkpoint holds this module.
  virtual bool is_serializable() const;

 protected:
  /// Defaults of `forward`, by position.
  using DefaultArguments = std::vector<std::pair<unsigned, AnyValue>>;

  /// Overridden by `FORWARD_HAS_DEFAULT_ARGS`.
  virtual DefaultArguments forward_defaults() const;

  OrderedDict<std::string, Tensor> parameters_;

 private:
  template <class Derived>
  friend class Cloneable;
  friend class AnyModule;
  friend class ModuleDictImpl;
  friend class detail::ComputedParameter;
  friend class detail::ModuleLinks;
  friend detail::Hooks& detail::hooks_of(Module& module);
  friend std::ostream& operator<<(std::ostream& stream, const Module& module);

  using TensorDict = OrderedDict<std::string, Tensor>;

  void add_child(std::string name, std::shared_ptr<Module> child);
  void replace_child(const std::string& name, std::shared_ptr<Module> child);
  void check_child(const std::string& name, const Module* child) const;
  std::shared_ptr<Module> shared_self() const;
  void visit_descendants(const NamedModulePointerApplyFunction& function,
                         const std::string& prefix) const;
  TensorDict collect(TensorDict Module::* tensors, bool recurse) const;
  void convert_own_tensors(std::optional<Device> device, std::optional<ScalarType> dtype,
                           bool non_blocking);
  void print_tree(std::ostream& stream, const std::string& indent) const;

  // The steps of Cloneable::clone that do not depend on the class.
  void unregister_all();
  void copy_state_from(const Module& source, const std::optional<Device>& device);
  virtual void assign(const Module& other);

  TensorDict buffers_;
  detail::ModuleLinks links_;
  detail::Hooks hooks_;
  std::string name_;  // Empty unless the constructor was given one.
  bool is_training_ = true;
};

/// Prints the module, with each submodule on an indented line.
std::ostream& operator<<(std::ostream& stream, const Module& module);

/// These serve also when a subclass hides `save` or `load` behind a method of its own.
serialize::OutputArchive& operator<<(serialize::OutputArchive& archive, const Module& module);
serialize::InputArchive& operator>>(serialize::InputArchive& archive, Module& module);
template <class M>
serialize::OutputArchive& operator<<(serialize::OutputArchive& archive,
                                     const ModuleHolder<M>& holder) {
  return archive << static_cast<const Module&>(*holder);
}
template <class M>
serialize::InputArchive& operator>>(serialize::InputArchive& archive,
                                    const ModuleHolder<M>& holder) {
  return archive >> static_cast<Module&>(*holder.ptr());
}

namespace detail {

inline Hooks& hooks_of(Module& module) { return module.hooks_; }

template <class M, class = void>
inline constexpr bool kIsHolder = false;
template <class M>
inline constexpr bool kIsHolder<M, std::void_t<typename M::ContainedType>> = true;

/// The module in a holder or behind a pointer, or the module itself.
template <class M>
auto& dereference(M& module) {
  if constexpr (std::is_base_of_v<Module, M>) {
    return module;
  } else if constexpr (kIsHolder<M>) {
    return *module.ptr();
  } else {
    TORCH_CHECK(module, "the module is a null pointer");
    return *module;
  }
}

/// Shares the module of a pointer or holder, or moves a module value into a new pointer.
template <class M>
std::shared_ptr<M> share(std::shared_ptr<M> module) {
  return module;
}
template <class M>
const std::shared_ptr<M>& share(const ModuleHolder<M>& holder) {
  return holder.ptr();
}
template <class M, class = std::enable_if_t<std::is_base_of_v<Module, std::decay_t<M>>>>
std::shared_ptr<std::decay_t<M>> share(M&& module) {
  return make_module<std::decay_t<M>>(std::forward<M>(module));
}

/// The class of module in an `M`, which is a pointer, a holder or a module value.
template <class M>
using module_t = typename std::decay_t<decltype(share(std::declval<M>()))>::element_type;

[[noreturn]] void throw_wrong_module(const Module& module, const std::type_info& wanted);

/// Casts to the class that `module` must have.
template <class M>
std::shared_ptr<M> downcast(const std::shared_ptr<Module>& module) {
  std::shared_ptr<M> result = std::dynamic_pointer_cast<M>(module);
  if (!result) throw_wrong_module(*module, typeid(M));
  return result;
}

}  // namespace detail
}  // namespace torch::nn

namespace torch {

/// A state dict. Reading replaces it with all the tensors of the archive, by their paths.
serialize::OutputArchive& operator<<(serialize::OutputArchive& archive,
                                     const OrderedDict<std::string, Tensor>& state);
serialize::InputArchive& operator>>(serialize::InputArchive& archive,
                                    OrderedDict<std::string, Tensor>& state);

}  // namespace torch

/// Repeats the default arguments of `forward` for AnyModule and Sequential, which cannot see them:
/// `FORWARD_HAS_DEFAULT_ARGS({1, torch::nn::AnyValue(2.0)}, {2, torch::nn::AnyValue(true)})`.
#define FORWARD_HAS_DEFAULT_ARGS(...) \
  ::torch::nn::Module::DefaultArguments forward_defaults() const override { return {__VA_ARGS__}; }
