#include "taper/serialize/pickle/syntax.h"

#include <absl/strings/str_format.h>

#include <cstring>
#include <utility>

#include "taper/serialize/pickle/opcode.h"

namespace torch::serialize::detail {
namespace {

using Kind = PickleNode::Kind;
using Nodes = std::vector<PickleNode*>;

class Parser {
 public:
  Parser(std::string_view bytes, Budget& budget)
      : size_(bytes.size()), rest_(bytes), budget_(budget) {}

  PickleSyntax parse() && {
    for (Opcode opcode; (opcode = take<Opcode>()) != Opcode::kStop;) run(opcode);
    syntax_.root = pop();
    return std::move(syntax_);
  }

 private:
  void run(Opcode opcode) {
    using enum Opcode;
    // clang-format off
    switch (opcode) {
      case kProtocol:     return check(take<uint8_t>() <= 5, "its protocol is newer than 5");
      case kFrame:        return void(take<uint64_t>());
      case kMark:         return marks_.push_back(stack_.size());
      case kPop:          return void(pop());
      case kPopMark:      return void(pop_to_mark());

      case kNone:         return push({Kind::kNone});
      case kTrue:         return push({Kind::kBool, 1});
      case kFalse:        return push({Kind::kBool, 0});
      case kUnsigned1:    return push({Kind::kInt, take<uint8_t>()});
      case kUnsigned2:    return push({Kind::kInt, take<uint16_t>()});
      case kSigned4:      return push({Kind::kInt, take<int32_t>()});
      case kLong1:        return push_bytes(Kind::kLongInt, take<uint8_t>());
      case kDouble:       return push({Kind::kDouble, int64_t(__builtin_bswap64(take<uint64_t>()))});
      case kText1: case kString1: case kBytes1:
                          return push_bytes(Kind::kString, take<uint8_t>());
      case kText4: case kString4: case kBytes4:
                          return push_bytes(Kind::kString, take<uint32_t>());
      case kText8: case kByteArray8: case kBytes8:
                          return push_bytes(Kind::kString, take<uint64_t>());

      case kEmptyTuple:   return push_items(Kind::kTuple, {});
      case kSingle:       return push_items(Kind::kTuple, pop(1));
      case kPair:         return push_items(Kind::kTuple, pop(2));
      case kTriple:       return push_items(Kind::kTuple, pop(3));
      case kTuple:        return push_items(Kind::kTuple, pop_to_mark());
      case kEmptyList: case kEmptySet:
                          return push_items(Kind::kList, {});
      case kList: case kFrozenSet:
                          return push_items(Kind::kList, pop_to_mark());
      case kAppend:       return add_items(Kind::kList, pop(1));
      case kAppends: case kAddItems:
                          return add_items(Kind::kList, pop_to_mark());
      case kEmptyDict:    return push_items(Kind::kDict, {});
      case kSetItem:      return add_items(Kind::kDict, pop(2));
      case kSetItems:     return add_items(Kind::kDict, pop_to_mark());

      case kGlobal:       push_line(), push_line(); [[fallthrough]];
      case kStackGlobal:  return push_items(Kind::kGlobal, pop(2));
      case kReduce: case kNewObject:
                          return push_call(pop(2));
      case kBuild:        return set_state(pop());
      case kPersistentId: return push({.kind = Kind::kPersistent, .arguments = pop()});

      case kPut1:         return remember(take<uint8_t>());
      case kPut4:         return remember(take<uint32_t>());
      case kMemoize:      return remember(memo_.size());
      case kGet1:         return recall(take<uint8_t>());
      case kGet4:         return recall(take<uint32_t>());
      default:            break;
    }
    // clang-format on
    check(false, absl::StrFormat("0x%02x is not an instruction that torch.save writes",
                                 static_cast<int>(opcode)));
  }

  void check(bool condition, std::string_view fault) const {
    TORCH_CHECK(condition, "its pickle is damaged near byte ", size_ - rest_.size(), ": ", fault);
  }

  std::string_view take(uint64_t count) {
    check(count <= rest_.size(), "it ends too soon");
    return std::exchange(rest_, rest_.substr(count)).substr(0, count);
  }

  template <class T>
  T take() {
    T value;
    std::memcpy(&value, take(sizeof(T)).data(), sizeof(T));
    return value;
  }

  void push(PickleNode node) {
    budget_.spend_on_values(1);
    stack_.push_back(&syntax_.nodes.emplace_back(std::move(node)));
  }
  void push_bytes(Kind kind, uint64_t count) { push({.kind = kind, .bytes = take(count)}); }
  void push_items(Kind kind, Nodes items) { push({.kind = kind, .items = std::move(items)}); }

  void push_line() {
    push_bytes(Kind::kString, rest_.find('\n'));
    take(1);
  }

  void push_call(const Nodes& operands) {
    check(operands[1]->kind == Kind::kTuple, "a call's arguments are not a tuple");
    push({.kind = Kind::kCall, .callee = operands[0], .arguments = operands[1]});
  }

  // An instruction reaches only what is above the latest mark.
  void need(size_t count) const {
    check(stack_.size() - (marks_.empty() ? 0 : marks_.back()) >= count, "an operand is missing");
  }

  PickleNode& top() {
    need(1);
    return *stack_.back();
  }

  Nodes pop(size_t count) {
    need(count);
    Nodes taken(stack_.end() - static_cast<ptrdiff_t>(count), stack_.end());
    stack_.resize(stack_.size() - count);
    return taken;
  }
  PickleNode* pop() { return pop(1)[0]; }

  Nodes pop_to_mark() {
    check(!marks_.empty(), "a mark is missing");
    Nodes taken = pop(stack_.size() - marks_.back());
    marks_.pop_back();
    return taken;
  }

  void add_items(Kind kind, const Nodes& items) {
    PickleNode& container = top();
    check(container.kind == kind || container.kind == Kind::kCall, "items go to the wrong object");
    container.items.insert(container.items.end(), items.begin(), items.end());
  }

  void set_state(const PickleNode* state) {
    check(top().kind == Kind::kCall, "a state goes to the wrong object");
    top().state = state;
  }

  // Picklers number their objects in order, so an honest index is below the count of bytes.
  void remember(size_t index) {
    check(index < size_, "an object's number is out of range");
    if (index >= memo_.size()) memo_.resize(index + 1);
    memo_[index] = &top();
  }

  void recall(size_t index) {
    check(index < memo_.size() && memo_[index] != nullptr, "it refers to an unknown object");
    stack_.push_back(memo_[index]);
  }

  size_t size_;
  std::string_view rest_;
  Budget& budget_;
  PickleSyntax syntax_;
  Nodes stack_, memo_;
  std::vector<size_t> marks_;
};

}  // namespace

PickleSyntax parse_pickle(std::string_view bytes, Budget& budget) {
  return Parser(bytes, budget).parse();
}

}  // namespace torch::serialize::detail
