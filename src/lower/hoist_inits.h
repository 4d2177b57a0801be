#pragma once

#include "tir/function.h"

namespace tvm::lower {

/// Where a perfect nest of loops leads from a reduction loop to a block, runs the block's init in a
/// nest of its own before that loop. Otherwise every term of the reduction would test for it.
tir::PrimFunc HoistInits(const tir::PrimFunc& func);

}  // namespace tvm::lower
