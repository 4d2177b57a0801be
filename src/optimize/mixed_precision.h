#pragma once

#include "graph/graph.h"

namespace tvm::optimize {

/// Rounds the operands of float32 matrix products, convolutions and attention to `dtype`, a 16-bit
/// float. Such a tensor is rounded where it is made, so that it is stored only once, and its other
/// readers see the rounded values too. Nothing else changes: sums, normalizations, masks, and the
/// function's inputs and outputs stay float32.
graph::Function ToMixedPrecision(const graph::Function& function, DataType dtype);

}  // namespace tvm::optimize
