#pragma once

#include "lower/gpu/tiles/share.h"

namespace tvm::lower::tiles {

/// One side of a product. Its outer axis is the rows of the left one and the columns of the right.
struct Operand {
  tir::Buffer buffer;
  bool is_transposed;  ///< Whether the outer axis is the buffer's last.

  tir::Expr At(const tir::Expr& outer, const tir::Expr& k) const {
    return is_transposed ? buffer({k, outer}) : buffer({outer, k});
  }
};

/// The parts of a `TileOp::kMultiply`.
struct Product {
  Product(const tir::Tile& tile, const tir::Expr& thread);

  TileShare share;
  tir::Buffer sums;
  int64_t depth;
  std::array<int64_t, 2> slots;
  std::array<Operand, 2> operands;  ///< Left and right.
};

}  // namespace tvm::lower::tiles
