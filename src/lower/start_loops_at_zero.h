#pragma once

#include "tir/function.h"

namespace tvm::lower {

/// Counts every loop from 0, and binds its old variable to the start plus the count.
tir::PrimFunc StartLoopsAtZero(const tir::PrimFunc& func);

}  // namespace tvm::lower
