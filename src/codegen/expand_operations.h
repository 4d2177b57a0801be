#pragma once

#include "codegen/half_precision.h"
#include "tir/stmt.h"

namespace tvm::codegen {

/// What a back end has instructions for.
struct NativeOperations {
  Float16Casts float16_casts;
  /// Whether its `min` and `max` of floats pass on a NaN in either operand.
  bool extrema = false;
};

/// Spells out the operations whose meaning no machine or language shares, so that every back end
/// gives the same answer. In the result:
///
/// - No float is the operand of `kFloorDiv` or `kFloorMod`, nor of `kMin` or `kMax` unless those
///   are native.
/// - Nothing is cast to bool, and a float that is cast to an integer is in its range.
/// - float16 and bfloat16 are 16 bits with no constants and no casts, except for casts to
///   and from float32 that are native.
tir::Stmt ExpandOperations(const tir::Stmt& stmt, NativeOperations native);

/// A dimension of a buffer, which lowering leaves alone, with divisions that cannot trap.
tir::Expr ExpandDimension(const tir::Expr& dimension);

}  // namespace tvm::codegen
