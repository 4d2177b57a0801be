#pragma once

#include "tir/expr.h"

// The dot products of `Intrinsic`, whose int32 operands are words of narrow integers.

namespace tvm::tir {

/// The type of the integers in a word of operand 0 or 1.
inline DataType ElementOfWord(Intrinsic dot, int operand) {
  if (dot == Intrinsic::kDotHalves) return DataType::Int(16);
  return dot != Intrinsic::kDotBytes && operand == 0 ? DataType::UInt(8) : DataType::Int(8);
}

}  // namespace tvm::tir
