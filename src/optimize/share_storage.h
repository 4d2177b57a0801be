#pragma once

#include <vector>

#include "optimize/group.h"

namespace tvm::optimize {

/// Stores a tensor that is part of a larger one in the larger one's storage, so that nothing copies
/// it. The producers of a step's `pieces` write straight into its result, and the readers of a
/// slice read it where it lies. A piece that must have storage of its own is copied into place.
/// Runs once layouts are chosen, and widens a tensor's border to hold those of its parts.
std::vector<Step> ShareStorage(std::vector<Step> steps, const std::vector<graph::Value>& results);

}  // namespace tvm::optimize
