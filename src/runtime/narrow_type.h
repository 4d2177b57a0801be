#pragma once

#include <tvm/runtime/data_type.h>

#include <string_view>

// The narrow types: floats of at most 8 bits, and integers of fewer. A tensor holds one element in
// the low bits of each byte, as ml_dtypes does. No kernel computes in them: see ops/narrow.h.

namespace tvm::runtime {

struct NarrowType {
  std::string_view name;
  DataType dtype;
};

constexpr DataType WithDLPackCode(uint8_t code, uint8_t bits) {
  return DataType(DLDataType{code, bits, 1});
}

inline constexpr NarrowType kNarrowTypes[] = {
    {"int2", DataType::Int(2)},
    {"int4", DataType::Int(4)},
    {"uint2", DataType::UInt(2)},
    {"uint4", DataType::UInt(4)},
    {"float8_e4m3fn", WithDLPackCode(10, 8)},
    {"float8_e4m3fnuz", WithDLPackCode(11, 8)},
    {"float8_e5m2", WithDLPackCode(12, 8)},
    {"float8_e5m2fnuz", WithDLPackCode(13, 8)},
    {"float8_e8m0fnu", WithDLPackCode(14, 8)},
    {"float6_e2m3fn", WithDLPackCode(15, 6)},
    {"float6_e3m2fn", WithDLPackCode(16, 6)},
    {"float4_e2m1fn", WithDLPackCode(17, 4)},
};

/// Its name if it is a narrow type, and otherwise nothing.
constexpr std::string_view NarrowName(DataType dtype) {
  for (const NarrowType& narrow : kNarrowTypes)
    if (narrow.dtype == dtype) return narrow.name;
  return {};
}

constexpr bool IsNarrow(DataType dtype) { return !NarrowName(dtype).empty(); }

}  // namespace tvm::runtime
