#pragma once

#include "tir/function.h"

namespace tvm::lower {

/// Turns each statement that is written with vectors into a vectorized loop over their lanes, since
/// a GPU thread computes only scalars. Plain copies become vectors again later.
tir::PrimFunc ScalarizeVectors(const tir::PrimFunc& func);

}  // namespace tvm::lower
