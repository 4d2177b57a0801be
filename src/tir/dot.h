#pragma once

#include "tir/op.h"

// The dot products of `Intrinsic`, whose int32 operands are words of narrow integers.

namespace tvm::tir {

/// The type of the integers in a word of operand 0 or 1.
inline DataType ElementOfWord(Intrinsic dot, int operand) {
  if (dot == Intrinsic::kDotHalves) return DataType::Int(16);
  return dot == Intrinsic::kDotMixedBytes && operand == 0 ? DataType::UInt(8) : DataType::Int(8);
}

/// `kDotMixedBytes` with a fourth operand. That promises that the two products in each half of the
/// word sum to an int16, so that an instruction which saturates there is exact.
inline Expr DotSmallBytes(Expr a, Expr b, Expr c) {
  return MakeCall(Intrinsic::kDotMixedBytes, {std::move(a), std::move(b), std::move(c), 1});
}

inline bool IsDotSmallBytes(const Call& call) {
  return call.op == Intrinsic::kDotMixedBytes && call.args.size() == 4;
}

}  // namespace tvm::tir
