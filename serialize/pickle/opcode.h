#pragma once

#include <cstdint>

namespace torch::serialize::detail {

/// The binary instructions of Python's pickle protocols 2 to 5. A number in a name is the width of
/// the operand, or of the length that precedes it.
enum class Opcode : uint8_t {
  kProtocol = 0x80,
  kFrame = 0x95,
  kStop = '.',
  kMark = '(',
  kPop = '0',
  kPopMark = '1',

  kNone = 'N',
  kTrue = 0x88,
  kFalse = 0x89,
  kUnsigned1 = 'K',
  kUnsigned2 = 'M',
  kSigned4 = 'J',
  kLong1 = 0x8a,
  kDouble = 'G',
  kText1 = 0x8c,
  kText4 = 'X',
  kText8 = 0x8d,
  kString1 = 'U',
  kString4 = 'T',
  kBytes1 = 'C',
  kBytes4 = 'B',
  kBytes8 = 0x8e,
  kByteArray8 = 0x96,

  kEmptyTuple = ')',
  kSingle = 0x85,
  kPair = 0x86,
  kTriple = 0x87,
  kTuple = 't',
  kEmptyList = ']',
  kList = 'l',
  kAppend = 'a',
  kAppends = 'e',
  kEmptySet = 0x8f,
  kFrozenSet = 0x91,
  kAddItems = 0x90,
  kEmptyDict = '}',
  kSetItem = 's',
  kSetItems = 'u',

  kGlobal = 'c',
  kStackGlobal = 0x93,
  kReduce = 'R',
  kNewObject = 0x81,
  kBuild = 'b',
  kPersistentId = 'Q',

  kPut1 = 'q',
  kPut4 = 'r',
  kMemoize = 0x94,
  kGet1 = 'h',
  kGet4 = 'j',
};

}  // namespace torch::serialize::detail
