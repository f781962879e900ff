#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "taper/aten/core/scalar_type.h"

namespace torch::serialize::detail {

/// What each format calls a dtype. A name is empty where the format has none.
struct DtypeNames {
  ScalarType dtype;
  std::string_view python, storage_class, safetensors, numpy;
};

inline constexpr auto kDtypeNames = std::to_array<DtypeNames>({
    {kBool, "bool", "BoolStorage", "BOOL", "b1"},
    {kByte, "uint8", "ByteStorage", "U8", "u1"},
    {kUInt16, "uint16", "", "U16", "u2"},
    {kUInt32, "uint32", "", "U32", "u4"},
    {kUInt64, "uint64", "", "U64", "u8"},
    {kChar, "int8", "CharStorage", "I8", "i1"},
    {kShort, "int16", "ShortStorage", "I16", "i2"},
    {kInt, "int32", "IntStorage", "I32", "i4"},
    {kLong, "int64", "LongStorage", "I64", "i8"},
    {kHalf, "float16", "HalfStorage", "F16", "f2"},
    {kBFloat16, "bfloat16", "BFloat16Storage", "BF16", ""},
    {kFloat, "float32", "FloatStorage", "F32", "f4"},
    {kDouble, "float64", "DoubleStorage", "F64", "f8"},
    {kComplexHalf, "complex32", "", "", ""},
    {kComplexFloat, "complex64", "ComplexFloatStorage", "C64", "c8"},
    {kComplexDouble, "complex128", "ComplexDoubleStorage", "", "c16"},
    {kQInt8, "qint8", "QInt8Storage", "", ""},
    {kQUInt8, "quint8", "QUInt8Storage", "", ""},
    {kQInt32, "qint32", "QInt32Storage", "", ""},
    {ScalarType::Float8_e5m2, "float8_e5m2", "", "F8_E5M2", ""},
    {ScalarType::Float8_e4m3fn, "float8_e4m3fn", "", "F8_E4M3", ""},
    {ScalarType::Float8_e5m2fnuz, "float8_e5m2fnuz", "", "F8_E5M2FNUZ", ""},
    {ScalarType::Float8_e4m3fnuz, "float8_e4m3fnuz", "", "F8_E4M3FNUZ", ""},
    {ScalarType::Bits1x8, "bits1x8", "", "", ""},
    {ScalarType::Bits2x4, "bits2x4", "", "", ""},
    {ScalarType::Bits4x2, "bits4x2", "", "", ""},
    {ScalarType::Bits8, "bits8", "", "", ""},
    {ScalarType::Bits16, "bits16", "", "", ""},
});

/// The row that has `name` in `column`, or null.
inline const DtypeNames* find_dtype(std::string_view DtypeNames::* column, std::string_view name) {
  const auto* row = std::find_if(kDtypeNames.begin(), kDtypeNames.end(),
                                 [&](const DtypeNames& each) { return each.*column == name; });
  return name.empty() || row == kDtypeNames.end() ? nullptr : row;
}

/// The row of `dtype`, or null.
inline const DtypeNames* find_dtype(ScalarType dtype) {
  const auto* row = std::find_if(kDtypeNames.begin(), kDtypeNames.end(),
                                 [&](const DtypeNames& each) { return each.dtype == dtype; });
  return row == kDtypeNames.end() ? nullptr : row;
}

}  // namespace torch::serialize::detail
