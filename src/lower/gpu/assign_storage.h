#pragma once

#include "lower/gpu/grid.h"
#include "target/target.h"

namespace tvm::lower {

/// Maps the kernel's threads, and gives each buffer that it allocates a home. One that threads pass
/// values through becomes shared, with a part for each iteration of the thread loops around it, and
/// the others become local. Each shrinks to what its block or thread touches, unless the kernel has
/// no blocks and so was written with the buffers that it wants.
Grid MapThreadsAndStorage(Grid grid, const target::GpuFacts& gpu);

}  // namespace tvm::lower
