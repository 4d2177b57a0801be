#pragma once

#include <vector>

#include "optimize/group.h"
#include "target/target.h"

namespace tvm::optimize {

/// Merges a step that slides a window with the product before it, and then with the one after it,
/// where a CPU has one kernel for them and its cost formula favours that. Runs once layouts are
/// chosen, since the kernel's match depends on them.
std::vector<Step> ChainWindows(std::vector<Step> steps, const std::vector<graph::Value>& results,
                               const target::Target& target);

}  // namespace tvm::optimize
