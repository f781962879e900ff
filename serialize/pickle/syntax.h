// A pickle is a program that calls whatever it names. Parsing only writes down the calls that it
// asks for; reader.h then gives a meaning to the few that make data.
#pragma once

#include <cstdint>
#include <deque>
#include <string_view>
#include <vector>

#include "taper/serialize/io/limits.h"

namespace torch::serialize::detail {

/// One object of a pickle. Nodes may be shared, and may form cycles.
struct PickleNode {
  enum class Kind : uint8_t {
    kNone,
    kBool,
    kInt,
    kDouble,      ///< `number` has its bits.
    kLongInt,     ///< `bytes` has it in two's complement, lowest first.
    kString,      ///< Text or bytes.
    kTuple,       ///< Of the `items`.
    kList,        ///< Or a set.
    kDict,        ///< The `items` are keys and values in turn.
    kGlobal,      ///< The `items` are the names of a module and of something in it.
    kCall,        ///< Of `callee` with `arguments`. The result is given `items`, then `state`.
    kPersistent,  ///< Something outside the pickle, which `arguments` describes.
  };

  Kind kind;
  int64_t number = 0;
  std::string_view bytes{};
  std::vector<PickleNode*> items{};
  const PickleNode* callee = nullptr;
  const PickleNode* arguments = nullptr;
  const PickleNode* state = nullptr;
};

/// The nodes of a pickle, which refer to its bytes.
struct PickleSyntax {
  std::deque<PickleNode> nodes;
  const PickleNode* root = nullptr;
};

PickleSyntax parse_pickle(std::string_view bytes, Budget& budget);

}  // namespace torch::serialize::detail
