#pragma once

#include "graph/graph.h"

namespace tvm::graph {

/// For an operator to call before it does any work on a list of sizes that the model gave it.
void CheckRank(size_t rank);

/// Throws if a tensor of this shape is past the limits of docs/onnx.md on rank or size. Only its
/// fixed dimensions count, and the host function checks the others.
void CheckLimits(const Exprs& shape);

}  // namespace tvm::graph
