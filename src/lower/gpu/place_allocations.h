#pragma once

#include "tir/function.h"

namespace tvm::lower {

/// Decides which buffers belong to a kernel and which to the host, by moving their allocations. In
/// a function with blocks each sinks as it does for a CPU. Any buffer that is not global then
/// closes in on the statements that use it, and one that nothing uses is dropped.
tir::PrimFunc PlaceAllocations(const tir::PrimFunc& func);

}  // namespace tvm::lower
