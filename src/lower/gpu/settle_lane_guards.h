#pragma once

#include "tir/function.h"

namespace tvm::lower {

/// Takes the lane out of each comparison in a vectorized loop that comes out the same in all lanes,
/// such as `4 * i + lane < 100`. A vectorized loop that holds an `Instruction` becomes unrolled.
tir::PrimFunc SettleLaneGuards(const tir::PrimFunc& kernel);

}  // namespace tvm::lower
