#pragma once

#include <cstddef>
#include <vector>

#include "graph/graph.h"
#include "tir/traverse.h"

namespace tvm::kernels {

using Bytes = std::vector<std::byte>;

/// Runs a graph with no control flow in the checking interpreter, before or after it is optimized:
/// operators by their definitions, and kernels as they were generated. Fresh storage holds NaNs.
std::vector<Bytes> InterpretGraph(const graph::Function& function, const std::vector<Bytes>& inputs,
                                  const tir::VarMap& symbols);

}  // namespace tvm::kernels
