#pragma once

#include "lower/gpu/tiles/block_context.h"

namespace tvm::lower::tiles {

/// Starts the copies of later steps before the work of each. `lower` is for that work.
tir::Stmt LowerPipeline(const tir::Tile& tile, BlockContext& block, const tir::StmtRewriter& lower);

}  // namespace tvm::lower::tiles
