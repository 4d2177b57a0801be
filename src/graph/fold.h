#pragma once

#include <optional>
#include <vector>

#include "graph/operator.h"

// What the builder can work out about a new node, which has a definition or a procedure.

namespace tvm::graph {

/// The node's outputs as constants, if its inputs are constants and it uses no symbol. Small ones
/// are computed now and large ones become recipes. A result that is much larger than the inputs is
/// left to run time, where it can fuse into its users and takes no room in the library.
std::optional<std::vector<Value>> FoldConstants(const Node& node);

/// The elements of the node's output, if they follow from the tracked elements of its inputs.
std::optional<Exprs> DeriveElements(const Node& node);

}  // namespace tvm::graph
