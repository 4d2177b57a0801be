#pragma once

#include "target/target.h"
#include "tir/function.h"

namespace tvm::lower {

/// Rewrites the body of each block loop that holds a `Tile` as one loop over threadIdx.x: what a
/// single thread does, with local buffers for fragments, and shared ones allocated around the loop.
/// The result may hold any `Instruction`. A shared buffer that `kCopyAsync` fills comes with all
/// the barriers that it needs, and the others with none.
tir::PrimFunc LowerTiles(const tir::PrimFunc& func, const target::GpuFacts& gpu);

}  // namespace tvm::lower
