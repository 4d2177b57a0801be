#pragma once

#include "lower/gpu/grid.h"

namespace tvm::lower {

struct NarrowedGrid {
  Grid grid;  ///< Its indices are int32, and its extents as they were.
  /// What the host must check of the kernel's variables before it may launch this version.
  tir::Expr condition;
};

/// Computes in int32 each int64 value that is sure to fit, since GPUs have no 64-bit arithmetic of
/// their own. With `assumes_small_sizes`, also those that fit unless symbolic sizes are huge.
/// Integers must be legalized already.
NarrowedGrid NarrowIndices(const Grid& grid, bool assumes_small_sizes);

}  // namespace tvm::lower
