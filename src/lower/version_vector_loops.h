#pragma once

#include "tir/function.h"

namespace tvm::lower {

/// Gives each vectorized loop that still has guards on its lanes a copy without them, which runs
/// when they hold in every lane. A masked store can cost as much as dozens of plain ones.
tir::PrimFunc VersionVectorLoops(const tir::PrimFunc& func);

}  // namespace tvm::lower
