#pragma once

#include "tir/function.h"

namespace tvm::lower {

/// Spells out exp, log, tanh and erf of float32, scalar or vector, in branch-free arithmetic. The C
/// library's would be a call for each lane. docs/semantics.md gives the error bounds.
///
/// It binds its intermediate values with `Let`, and rounds by adding large constants, so no later
/// pass may reassociate floats.
tir::PrimFunc ExpandMath(const tir::PrimFunc& func);

/// For a device that has no math library, or an imprecise one: spells out every intrinsic from
/// `kExp` to `kAtanh`, and the remainders of floats, on float32 and float64 of any lanes. What is
/// left is arithmetic with `kMulAdd` (fused or not), `kSqrt`, `kAbs`, `kTrunc`, `kReinterpret`,
/// `Select`, `Let`, and int32, uint32, int64 and uint64 operations. The 64-bit integers occur only
/// with float64.
tir::Stmt ExpandAllMath(const tir::Stmt& stmt);

}  // namespace tvm::lower
