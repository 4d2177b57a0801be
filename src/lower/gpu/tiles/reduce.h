#pragma once

#include "lower/gpu/tiles/block_context.h"

namespace tvm::lower::tiles {

/// Reduces the thread's own points, then over the threads, and last into the result.
tir::Stmt LowerReduce(const tir::Tile& tile, const BlockContext& block);

}  // namespace tvm::lower::tiles
