#pragma once

#include "lower/gpu/grid.h"
#include "runtime/gpu/limits.h"
#include "tir/builder.h"

namespace tvm::lower {

/// Whether the blocks along each axis are within its limit: a constant if that can be proved.
tir::Expr GridFits(const Grid& grid, const runtime::GpuLimits& limits);

/// Numbers the blocks in one sequence, and spreads that over all three axes. Throws if they are
/// sure not to fit even so, and writes the check to `host` if that depends on symbolic sizes.
Grid FoldGrid(const Grid& grid, const runtime::GpuLimits& limits, tir::Builder& host);

}  // namespace tvm::lower
