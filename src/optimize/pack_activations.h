#pragma once

#include <vector>

#include "optimize/group.h"
#include "target/target.h"

namespace tvm::optimize {

/// Has the producer of a product's left operand write it in the tiles that the product reads, so
/// that packing takes no pass of its own. Its other readers must take it a row at a time, as a
/// residual connection does.
std::vector<Step> PackActivations(std::vector<Step> steps, const std::vector<graph::Value>& results,
                                  const target::Target& target);

}  // namespace tvm::optimize
