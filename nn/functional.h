#pragma once

#include <functional>
#include <type_traits>
#include <utility>

#include "taper/nn/cloneable.h"

namespace torch::nn {

/// Makes a module of a function, as in `Functional(torch::leaky_relu, 0.2)`.
class FunctionalImpl : public Cloneable<FunctionalImpl> {
 public:
  using Function = std::function<Tensor(Tensor)>;

  explicit FunctionalImpl(Function function);
  /// Passes `arguments` after the input. Defaults do not survive in a function pointer.
  template <class F, class... Args, class = std::enable_if_t<(sizeof...(Args) > 0)>>
  explicit FunctionalImpl(F function, Args... arguments)
      : FunctionalImpl([=](Tensor input) mutable { return function(input, arguments...); }) {}

  Tensor forward(Tensor input);
  Tensor operator()(Tensor input);

  void reset() override;
  void pretty_print(std::ostream& stream) const override;
  bool is_serializable() const override;

 private:
  Function function_;
};
TORCH_MODULE(Functional);

}  // namespace torch::nn
