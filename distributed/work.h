#pragma once

#include <chrono>
#include <cstdint>
#include <exception>
#include <memory>
#include <type_traits>
#include <utility>
#include <vector>

#include "taper/aten/ops/tensor.h"
#include "taper/distributed/types.h"

namespace c10d {

/// An `intrusive_ptr` that also converts to the `shared_ptr` of LibTorch's earlier versions.
template <class T>
class Handle : public c10::intrusive_ptr<T> {
  template <class From, class To>
  using IfConvertible = std::enable_if_t<std::is_convertible_v<From*, To*>>;

 public:
  Handle() = default;
  Handle(std::nullptr_t) {}
  template <class U, class = IfConvertible<U, T>>
  Handle(c10::intrusive_ptr<U> pointer) : c10::intrusive_ptr<T>(std::move(pointer)) {}

  template <class U, class = IfConvertible<T, U>>
  operator std::shared_ptr<U>() const {
    return {this->get(), [owner = *this](T*) mutable { owner.reset(); }};
  }
};

enum class OpType : uint8_t {
  BROADCAST,
  ALLREDUCE,
  REDUCE,
  ALLGATHER,
  GATHER,
  SCATTER,
  REDUCE_SCATTER,
  SEND,
  RECV,
  RECVANYSOURCE,
  BARRIER,
};

/// An operation that is under way. Until it is done, its inputs must not be written to, nor its
/// outputs used. It goes on if it is dropped.
class Work : public c10::intrusive_ptr_target {
 public:
  /// Returns true when the outputs can be used, or throws the operation's error. On a GPU the
  /// current stream waits, and the host only if there is a `timeout`. When that passes, it throws
  /// and the operation goes on.
  virtual bool wait(std::chrono::milliseconds timeout = kNoTimeout) = 0;
  void synchronize() { wait(); }

  /// Whether it has ended, well or badly.
  virtual bool isCompleted() = 0;
  /// Its error so far, or null.
  virtual std::exception_ptr exception() const { return nullptr; }
  bool isSuccess() const { return !exception(); }

  /// The tensors that it writes to.
  std::vector<at::Tensor> result() const { return results_; }
  /// The sender of a message that has been received into a CPU tensor.
  virtual int sourceRank() const;
  OpType retrieveOpType() const { return type_; }

 protected:
  Work(OpType type, std::vector<at::Tensor> results) : type_(type), results_(std::move(results)) {}

 private:
  OpType type_;
  std::vector<at::Tensor> results_;
};

}  // namespace c10d
