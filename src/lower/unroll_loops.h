#pragma once

#include "tir/function.h"

namespace tvm::lower {

/// Replaces each unrolled loop by its iterations. One that would make an enormous amount of code
/// becomes serial.
tir::PrimFunc UnrollLoops(const tir::PrimFunc& func);

}  // namespace tvm::lower
