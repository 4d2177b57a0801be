#pragma once

#include "tir/function.h"

namespace tvm::lower {

/// Puts a barrier between any two accesses to shared or global memory by which one thread could
/// overtake another, in the same iteration of a loop or in a later one. Each comes as late and as
/// far out as it can, and those that are there already count. Buffers that `kCopyAsync` fills are
/// left alone. The kernel is the nest of a mapped `Grid`, without blocks.
tir::PrimFunc PlaceBarriers(const tir::PrimFunc& kernel);

}  // namespace tvm::lower
