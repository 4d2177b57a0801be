#pragma once

#include "tir/function.h"

namespace tvm::codegen {

/// Makes each call that may have effects the whole value of a `Bind` or an `Evaluate`, where no
/// pass repeats, merges or drops it, and makes each vectorized loop around an external call serial.
/// Runs before lowering.
tir::PrimFunc SequenceCalls(const tir::PrimFunc& func);

}  // namespace tvm::codegen
