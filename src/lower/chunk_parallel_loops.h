#pragma once

#include "tir/function.h"

namespace tvm::lower {

/// Groups the iterations of each long parallel loop into a bounded number of tasks, and makes the
/// parallel loops inside it serial. Loops must start at 0.
tir::PrimFunc ChunkParallelLoops(const tir::PrimFunc& func);

}  // namespace tvm::lower
