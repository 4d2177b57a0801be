#pragma once

#include "tir/function.h"

namespace tvm::lower {

/// Substitutes the small indices and conditions that are bound inside a vectorized loop and depend
/// on its lane. Behind a name, nothing could see that they are contiguous or always true.
tir::PrimFunc InlineLaneValues(const tir::PrimFunc& func);

}  // namespace tvm::lower
