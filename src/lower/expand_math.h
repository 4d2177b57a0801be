#pragma once

#include "tir/function.h"

// Math in branch-free arithmetic, scalar or vector. docs/semantics.md gives the error bounds. The
// formulas bind their intermediate values with `Let`, and round by adding large constants, so no
// later pass may reassociate floats. Products may be fused with sums or not.

namespace tvm::lower {

/// Spells out the intrinsics from `kExp` to `kAtanh` on float32. The C library's would be a call
/// for each lane.
tir::PrimFunc ExpandMath(const tir::PrimFunc& func);

/// For a device that has no math library, or an imprecise one: those intrinsics and `kMod`, on
/// float32 and float64. The result uses integers as wide as the floats, and the intrinsics `kAbs`,
/// `kRound`, `kSqrt`, `kMulAdd` and `kReinterpret`.
tir::Stmt ExpandAllMath(const tir::Stmt& stmt);

}  // namespace tvm::lower
