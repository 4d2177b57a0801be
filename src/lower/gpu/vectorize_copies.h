#pragma once

#include "tir/function.h"

namespace tvm::lower {

/// A GPU thread computes on scalars, but can move 16 bytes at once. So in each vectorized loop the
/// loads and stores that are provably contiguous and aligned become vector copies to and from local
/// buffers, and the rest becomes unrolled loops. Indices must be flat and simplified, and loops
/// start at 0.
tir::PrimFunc VectorizeCopies(const tir::PrimFunc& kernel);

}  // namespace tvm::lower
