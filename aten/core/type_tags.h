// LibTorch makes a generic List or Dict from the types of its elements, as in
// `GenericDict(StringType::get(), TensorType::get())`. An IValue knows its own type, so these tags
// hold nothing.
#pragma once

namespace c10 {

struct TypePtr {};

struct AnyType {
  static TypePtr get() { return {}; }
};
struct BoolType : AnyType {};
struct FloatType : AnyType {};
struct IntType : AnyType {};
struct StringType : AnyType {};
struct TensorType : AnyType {};

}  // namespace c10
