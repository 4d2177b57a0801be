#pragma once

#include <vector>

#include "ir/identity_map.h"
#include "optimize/group.h"

// When a Concat is better written a piece at a time than computed an element at a time.

namespace tvm::optimize {

/// Whether the node is a Concat most of which is `stored` in any case. Storing that in the result
/// costs nothing, so no fusion with a reader could do better.
bool JoinsMostlyStored(const graph::Node& node, const ir::IdentitySet<graph::Value>& stored);

/// Whether the node is a Concat whose operands repay a kernel each.
bool JoinsLargePieces(const graph::Node& node);

/// Of a Concat for which either holds, and `step`, which computes nothing else.
std::vector<Piece> PiecesOf(const graph::Node& concat, const Step& step);

}  // namespace tvm::optimize
