#pragma once

#include "tir/function.h"

namespace tvm::lower {

/// Binds each large subexpression that has several users with a `Let`. Code generators write an
/// expression as a tree, which would otherwise be exponentially larger than its graph. Runs last,
/// since a name hides its value from other passes.
tir::PrimFunc NameSharedValues(const tir::PrimFunc& func);

}  // namespace tvm::lower
