#pragma once

#include "tir/function.h"

namespace tvm::lower {

/// Gives each buffer that a kernel allocates one constant dimension, and moves the shared ones to
/// the start of the grid's body. Indices must be flat. Throws if a size has no constant bound.
tir::PrimFunc SizeAllocations(const tir::PrimFunc& kernel);

}  // namespace tvm::lower
