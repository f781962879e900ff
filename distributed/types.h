// The options of collectives, and the errors that they throw.
#pragma once

#include <chrono>
#include <cstdint>
#include <string>

#include "taper/aten/core/error.h"

namespace c10 {

/// Ranks could not do something together.
class DistError : public Error {
 public:
  using Error::Error;
};

/// A collective or a message has timed out, has not matched another rank's, or was refused.
class DistBackendError : public DistError {
 public:
  using DistError::DistError;
};

}  // namespace c10

/// As the limit of `Work::wait`, leaves only the operation's own.
inline constexpr std::chrono::milliseconds kNoTimeout{0};
/// How long an operation waits for other ranks, unless its group or its options say otherwise.
inline constexpr std::chrono::milliseconds kProcessGroupDefaultTimeout = std::chrono::minutes(10);

namespace c10d {

/// As an operation's timeout, stands for its group's.
inline constexpr std::chrono::milliseconds kUnsetTimeout{-1};

/// How the ranks' elements are combined.
struct ReduceOp {
  enum RedOpType : uint8_t { SUM, AVG, PRODUCT, MIN, MAX, BAND, BOR, BXOR };

  ReduceOp(RedOpType op = SUM) : op_(op) {}
  operator RedOpType() const { return op_; }

  RedOpType op_;
};

// The ranks of a collective must give it the same `label`, which also appears in errors. It keeps
// calls that have the same shapes and different purposes from being taken for one another.

struct BroadcastOptions {
  int64_t rootRank = 0;
  int64_t rootTensor = 0;
  std::chrono::milliseconds timeout = kUnsetTimeout;
  std::string label = {};
};

struct AllreduceOptions {
  ReduceOp reduceOp = ReduceOp::SUM;
  std::chrono::milliseconds timeout = kUnsetTimeout;
  std::string label = {};
};

struct ReduceOptions {
  ReduceOp reduceOp = ReduceOp::SUM;
  int64_t rootRank = 0;
  int64_t rootTensor = 0;
  std::chrono::milliseconds timeout = kUnsetTimeout;
  std::string label = {};
};

struct AllgatherOptions {
  std::chrono::milliseconds timeout = kUnsetTimeout;
  std::string label = {};
};

struct GatherOptions {
  int64_t rootRank = 0;
  std::chrono::milliseconds timeout = kUnsetTimeout;
  std::string label = {};
};

using ScatterOptions = GatherOptions;
using ReduceScatterOptions = AllreduceOptions;
using BarrierOptions = AllgatherOptions;

}  // namespace c10d
