#pragma once

#include "tir/function.h"

namespace tvm::lower {

/// Replaces each vectorized loop by vector operations, or by a serial loop if its body has none.
/// Indices must be flat, and simplified so that those which are contiguous look it.
tir::PrimFunc VectorizeLoops(const tir::PrimFunc& func);

}  // namespace tvm::lower
