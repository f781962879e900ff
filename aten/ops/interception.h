// The detour that every op takes while its thread has autocast or an observer.
#pragma once

#include <cstdint>
#include <initializer_list>
#include <optional>
#include <tuple>
#include <type_traits>
#include <vector>

#include "taper/aten/ops/autocast_policies.h"
#include "taper/aten/ops/observer.h"

namespace at {

struct Interception {
  enum Reason : uint8_t { kAutocast = 1, kObserver = 2 };

  bool has(Reason reason) const { return (reasons & reason) != 0; }
  void set(Reason reason, bool holds) { reasons = holds ? reasons | reason : reasons & ~reason; }

  uint8_t reasons;
  /// The name of the innermost op that has taken the detour and is still running.
  const char* op;
};

[[gnu::tls_model("initial-exec")]] extern __thread Interception interception;

/// The detour ends in the op itself, and so does its recorder, and those calls must pass. An op has
/// one literal for its name, so the addresses tell.
[[gnu::always_inline]] inline bool intercepts(const char* op) {
  return interception.reasons != 0 && interception.op != op;
}

/// One op's detour.
class InterceptedCall {
 public:
  InterceptedCall(const char* op, std::initializer_list<TensorList> inputs);
  ~InterceptedCall();
  InterceptedCall(const InterceptedCall&) = delete;
  InterceptedCall& operator=(const InterceptedCall&) = delete;

  /// What the op gets in place of an argument.
  Tensor passed(const Tensor& tensor) const;
  std::vector<Tensor> passed(const TensorList& tensors) const;
  template <class T>
  const T& passed(const T& other) const {
    return other;
  }

  ObservedScope& scope() { return scope_; }

 private:
  ObservedScope scope_;
  std::optional<autocast::detail::Cast> cast_;
  const char* outer_op_;
};

/// The tensors that an argument or a result is, if any.
template <class T>
TensorList tensors_in(const T& value) {
  if constexpr (std::is_same_v<T, Tensor> || std::is_same_v<T, TensorList> ||
                std::is_same_v<T, std::vector<Tensor>>) {
    return value;
  } else {
    return {};
  }
}

template <class Result, class... Parameters>
[[gnu::cold, gnu::noinline]] Result intercept(const char* op, Result (*function)(Parameters...),
                                              std::type_identity_t<Parameters>... arguments) {
  InterceptedCall call(op, {tensors_in(arguments)...});
  if constexpr (std::is_void_v<Result>) {
    function(call.passed(arguments)...);
    call.scope().finish();
  } else {
    Result result = function(call.passed(arguments)...);
    if constexpr (requires { std::tuple_size<Result>::value; }) {
      std::apply([&](const auto&... each) { (call.scope().note_results(each), ...); }, result);
    } else {
      call.scope().note_results(tensors_in(result));
    }
    call.scope().finish();
    return result;
  }
}

}  // namespace at
