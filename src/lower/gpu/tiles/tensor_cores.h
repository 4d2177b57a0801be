#pragma once

#include "lower/gpu/tiles/block_context.h"
#include "lower/gpu/tiles/product.h"

namespace tvm::lower::tiles {

/// Whether the product meets the conditions in lower/gpu/lower_tiles.h.
bool FitsTensorCores(const Product& product, const target::GpuFacts& gpu);

/// Each warp loads its operands with `ldmatrix`, and multiplies them with `mma.sync`.
tir::Stmt MultiplyOnTensorCores(const Product& product, BlockContext& block);

}  // namespace tvm::lower::tiles
