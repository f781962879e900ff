#include "taper/tests/samples/sample.h"

namespace samples {
namespace {

// The updates are internal, so these samples reach them through the optimizers. The gradients are
// x[1] and x[2] in turn, and the first is the larger, which makes AMSGrad's maximum matter.
template <class Optimizer, class Options>
Tensor after_steps(Arguments& x, const Options& options) {
  Tensor param = x[0].clone();
  Optimizer optimizer(std::vector<Tensor>{param}, options);
  for (size_t gradient : {1, 2, 2, 1}) {
    param.mutable_grad() = x[gradient];
    optimizer.step();
  }
  return param;
}

void add_update(Table& t, const char* id, const Forms& forms,
                Table::Location location = Table::Location::current()) {
  const Input small = between(0.1, 0.4).constant(), large = between(-2, -1).constant();
  t.add(id, {Input{3, 7}.constant(), large.sized({3, 7}), small.sized({3, 7})}, forms, location)
      .also({Input().constant(), large, small})
      .also({Input{0}.constant(), large.sized({0}), small.sized({0})})
      .also({Input{203, 301}.constant(), large.sized({203, 301}), small.sized({203, 301})})
      .dtypes(kFullPrecision | kComplex)
      .skip(kAutocast, "it takes a float gradient for a BFloat16 parameter")
      .skip(kLibTorch, "unlike Python's, its optimizers square a complex gradient as it is",
            kComplex);
}

const Registration kOptimizerSamples([](Table& t) {
  using namespace torch::optim;
  add_update(t, "sgd_update", CALL(after_steps<SGD>(x, SGDOptions(0.1))));
  add_update(
      t, "sgd_update",
      CALL(after_steps<SGD>(x, SGDOptions(0.1).momentum(0.8).dampening(0.3).weight_decay(0.2))));
  add_update(t, "sgd_update",
             CALL(after_steps<SGD>(x, SGDOptions(0.1).momentum(0.8).nesterov(true))));
  add_update(t, "adagrad_update", CALL(after_steps<Adagrad>(x, AdagradOptions(0.1))));
  add_update(
      t, "adagrad_update",
      CALL(after_steps<Adagrad>(
          x, AdagradOptions(0.1).lr_decay(0.3).weight_decay(0.2).initial_accumulator_value(0.5).eps(
                 0.01))));
  for (bool on : {false, true}) {
    add_update(t, "adam_update",
               CALL(after_steps<Adam>(
                   x, AdamOptions(0.1).betas({0.8, 0.6}).weight_decay(on ? 0.2 : 0).amsgrad(on))));
    add_update(t, "adam_update",
               CALL(after_steps<AdamW>(x, AdamWOptions(0.1).eps(0.01).amsgrad(on))));
    for (double momentum : {0.0, 0.5}) {
      add_update(
          t, "rmsprop_update",
          CALL(after_steps<RMSprop>(
              x, RMSpropOptions().alpha(0.9).weight_decay(0.2).momentum(momentum).centered(on))));
    }
  }
});

}  // namespace
}  // namespace samples
