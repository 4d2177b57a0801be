#pragma once

#include "lower/gpu/tiles/block_context.h"

namespace tvm::lower::tiles {

/// Multiplies on tensor cores if the layout and the types allow, and else by outer products in
/// registers. Chooses the operands' swizzles to suit.
tir::Stmt LowerMultiply(const tir::Tile& tile, BlockContext& block);

}  // namespace tvm::lower::tiles
