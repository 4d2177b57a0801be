#pragma once

#include "lower/gpu/grid.h"
#include "runtime/gpu/limits.h"

namespace tvm::lower {

/// The blocks and threads that a kernel needs. Its block loops leave the body, so that what stood
/// outside one is repeated by each of its blocks. Its thread loops stay as they are, and each axis
/// has the threads of its longest. Throws if blocks would have to wait for one another, or if the
/// threads exceed the limits.
Grid FindGrid(const tir::Stmt& kernel, const runtime::GpuLimits& limits);

}  // namespace tvm::lower
