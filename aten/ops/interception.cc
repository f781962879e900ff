#include "taper/aten/ops/interception.h"

#include <utility>

#include "taper/aten/ops/autocast.h"

namespace at {

[[gnu::tls_model("initial-exec")]] __thread Interception interception;

// Only what the program itself calls is cast. The ops that another is made of have been given the
// precision that it needs, as have the real products within a complex one.
InterceptedCall::InterceptedCall(const char* op, std::initializer_list<TensorList> inputs)
    : scope_(Observer::Activity::kOp, op, inputs),
      cast_(interception.has(Interception::kAutocast) && interception.op == nullptr
                ? autocast::detail::cast_for(op, inputs)
                : std::nullopt),
      outer_op_(std::exchange(interception.op, op)) {}

InterceptedCall::~InterceptedCall() { interception.op = outer_op_; }

Tensor InterceptedCall::passed(const Tensor& tensor) const {
  return cast_ ? autocast::cached_cast(cast_->dtype, tensor, cast_->device) : tensor;
}

std::vector<Tensor> InterceptedCall::passed(const TensorList& tensors) const {
  std::vector<Tensor> result;
  for (const Tensor& tensor : tensors) result.push_back(passed(tensor));
  return result;
}

}  // namespace at
