#pragma once

#include <vector>

#include "optimize/group.h"

namespace tvm::optimize {

/// Merges nodes so that their intermediates never reach memory. A reduction takes the elementwise
/// operators, reshapes and transposes after it. An injective node moves into its readers if that
/// repeats no arithmetic. Nested regions are left as they are.
std::vector<Step> Fuse(const graph::Region& region);

}  // namespace tvm::optimize
