#pragma once

#include "lower/gpu/tiles/block_context.h"

namespace tvm::lower::tiles {

/// Runs the body at each of the thread's points.
tir::Stmt LowerMap(const tir::Tile& tile, const BlockContext& block);

}  // namespace tvm::lower::tiles
