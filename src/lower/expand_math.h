#pragma once

#include "tir/function.h"

namespace tvm::lower {

/// Spells out exp, log, tanh and erf of float32, scalar or vector, in branch-free arithmetic. The C
/// library's would be a call for each lane. docs/semantics.md gives the error bounds.
///
/// It binds its intermediate values with `Let`, and rounds by adding large constants, so no later
/// pass may reassociate floats.
tir::PrimFunc ExpandMath(const tir::PrimFunc& func);

}  // namespace tvm::lower
