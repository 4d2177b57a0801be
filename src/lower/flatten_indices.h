#pragma once

#include "tir/function.h"

namespace tvm::lower {

/// Spells out padding, and gives each load and store one index: the row-major position. Runs before
/// simplification, which can then cancel a fused loop's divisions against the strides.
tir::PrimFunc FlattenIndices(const tir::PrimFunc& func);

}  // namespace tvm::lower
