#pragma once

#include "tir/function.h"

namespace tvm::lower {

/// Computes each operation on float16 or bfloat16 in float32, and rounds its result back.
tir::PrimFunc PromoteHalves(const tir::PrimFunc& func);

}  // namespace tvm::lower
