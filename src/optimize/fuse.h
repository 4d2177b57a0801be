#pragma once

#include <vector>

#include "optimize/group.h"
#include "target/target.h"

namespace tvm::optimize {

/// Merges nodes so that their intermediates never reach memory. A reduction takes the elementwise
/// operators, reshapes and transposes after it. An injective node moves into its readers if that
/// repeats no arithmetic. Nested regions are left as they are. No merge makes a group that
/// reads more than `most_inputs` tensors. On a CPU, a Concat whose operands are better written
/// straight into its result merges with nothing, and its step has `pieces`.
std::vector<Step> Fuse(const graph::Region& region, size_t most_inputs,
                       const target::Target& target);

}  // namespace tvm::optimize
