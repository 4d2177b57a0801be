#pragma once

#include "tir/function.h"

namespace tvm::lower {

/// Splits each loop whose guard only matters at its edges into head, body and tail, so that the
/// body runs without the guard. A parallel loop keeps its one fork and branches instead. Only the
/// body is split further, so the code grows with the depth of a nest, not exponentially.
tir::PrimFunc PartitionLoops(const tir::PrimFunc& func);

}  // namespace tvm::lower
