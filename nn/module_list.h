#pragma once

#include <cstddef>
#include <memory>
#include <utility>
#include <vector>

#include "taper/nn/cloneable.h"

namespace torch::nn {

/// A list of submodules, named by position, without a `forward`. Modules may be given as holders,
/// shared_ptrs or values.
class ModuleListImpl : public Cloneable<ModuleListImpl> {
 public:
  using Iterator = std::vector<std::shared_ptr<Module>>::iterator;
  using ConstIterator = std::vector<std::shared_ptr<Module>>::const_iterator;

  ModuleListImpl();
  template <class... Modules, class = std::enable_if_t<!std::is_same_v<
                                  void(std::decay_t<Modules>...), void(ModuleListImpl)>>>
  explicit ModuleListImpl(Modules&&... modules) : ModuleListImpl() {
    (push_back(std::forward<Modules>(modules)), ...);
  }

  /// Inserts a module before `index`, and renames those that follow.
  template <class M>
  void insert(size_t index, M&& module) {
    insert_shared(index, detail::share(std::forward<M>(module)));
  }
  template <class M>
  void push_back(M&& module) {
    insert(size(), std::forward<M>(module));
  }

  /// Appends the modules of a container, such as another `ModuleListImpl`.
  template <class Container>
  void extend(const Container& container) {
    std::vector<std::shared_ptr<Module>> added;  // The container may be this one.
    for (const auto& module : container) added.push_back(detail::share(module));
    for (const auto& module : added) push_back(module);
  }

  /// Puts another module in the place of a named one, in the list as well as in the tree.
  template <class M>
  auto replace_module(const std::string& name, const M& module) {
    auto shared = Module::replace_module(name, module);
    replace_in_list(name, shared);
    return shared;
  }

  size_t size() const noexcept { return modules_.size(); }
  bool is_empty() const noexcept { return modules_.empty(); }
  Iterator begin() { return modules_.begin(); }
  ConstIterator begin() const { return modules_.begin(); }
  Iterator end() { return modules_.end(); }
  ConstIterator end() const { return modules_.end(); }

  /// The module at a position.
  std::shared_ptr<Module> ptr(size_t index) const;
  std::shared_ptr<Module> operator[](size_t index) const { return ptr(index); }
  /// The module at a position, which must be an `M`.
  template <class M>
  std::shared_ptr<M> ptr(size_t index) const {
    return detail::downcast<M>(ptr(index));
  }
  template <class M>
  M& at(size_t index) const {
    return *ptr<M>(index);
  }

  std::shared_ptr<Module> clone(const std::optional<Device>& device = std::nullopt) const override;
  void reset() override;
  void pretty_print(std::ostream& stream) const override;

 private:
  void insert_shared(size_t index, const std::shared_ptr<Module>& module);
  void replace_in_list(const std::string& name, const std::shared_ptr<Module>& module);

  std::vector<std::shared_ptr<Module>> modules_;
};
TORCH_MODULE(ModuleList);

}  // namespace torch::nn
