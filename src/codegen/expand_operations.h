#pragma once

#include "codegen/half_precision.h"
#include "tir/stmt.h"

namespace tvm::codegen {

/// Spells out the operations whose meaning no machine or language shares, so that every back end
/// gives the same answer. In the result:
///
/// - No float is the operand of `kMin`, `kMax`, `kFloorDiv` or `kFloorMod`.
/// - Nothing is cast to bool, and a float that is cast to an integer is in its range.
/// - float16 and bfloat16 are 16 bits with no constants and no casts, except for casts to
///   and from float32 that `casts` leaves to the back end.
tir::Stmt ExpandOperations(const tir::Stmt& stmt, Float16Casts casts);

/// A dimension of a buffer, which lowering leaves alone, with divisions that cannot trap.
tir::Expr ExpandDimension(const tir::Expr& dimension);

}  // namespace tvm::codegen
