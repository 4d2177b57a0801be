#pragma once

#include <vector>

#include "optimize/group.h"

namespace tvm::optimize {

/// Merges nodes so that their intermediates never reach memory. A reduction takes the elementwise
/// operators, reshapes and transposes after it. An injective node moves into its readers if that
/// repeats no arithmetic. Nested regions are left as they are. No merge makes a group that
/// reads more than `most_inputs` tensors.
std::vector<Step> Fuse(const graph::Region& region, size_t most_inputs);

}  // namespace tvm::optimize
