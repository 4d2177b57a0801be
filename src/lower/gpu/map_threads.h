#pragma once

#include "lower/gpu/grid.h"
#include "target/target.h"

namespace tvm::lower {

/// Rewrites a body whose thread loops are as written into what each thread of the grid does. Along
/// each axis:
///
/// - What differs from thread to thread is done by the threads that its loop has.
/// - A store that does not differ, or is outside the axis's loops, is done by every thread if it is
///   local, and otherwise by the first.
/// - A reduction over the axis is gathered by each thread, and then combined.
///
/// Guards go no further out than they must, so every thread reaches the nested thread loops.
Grid MapThreads(Grid grid, const target::GpuFacts& gpu);

/// Throws unless each thread loop inside another of its axis is alike in all iterations of that
/// one, which is what lets their threads share its work.
void CheckNestedThreadLoops(const Grid& grid);

}  // namespace tvm::lower
