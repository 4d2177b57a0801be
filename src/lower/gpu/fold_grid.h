#pragma once

#include "lower/gpu/grid.h"
#include "runtime/gpu/limits.h"
#include "tir/builder.h"

namespace tvm::lower {

/// Whether the blocks along each axis are within its limit: a constant if that can be proved.
tir::Expr GridFits(const Grid& grid, const runtime::GpuLimits& limits);

/// Numbers the blocks in one sequence, and spreads that over the first `axes` axes. The last of
/// those takes all that the limits of the others leave over.
Grid FoldGrid(const Grid& grid, const runtime::GpuLimits& limits, size_t axes);

/// Throws if the blocks are sure not to fit even when folded over all three axes, and writes the
/// check to `host` if that depends on symbolic sizes.
void RequireRoomForGrid(const Grid& grid, const runtime::GpuLimits& limits, tir::Builder& host);

}  // namespace tvm::lower
