#pragma once

#include <vector>

#include "optimize/group.h"
#include "target/target.h"

namespace tvm::optimize {

/// Turns steps into structural nodes: views, and calls of generated kernels. A kernel that only
/// rearranges constants, as packing a weight does, becomes a constant's recipe instead.
std::vector<graph::Node> CallKernels(const std::vector<Step>& steps, const target::Target& target);

}  // namespace tvm::optimize
