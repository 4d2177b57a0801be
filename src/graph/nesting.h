#pragma once

#include <functional>
#include <vector>

#include "graph/builder.h"

// What writing any node with regions takes.

namespace tvm::graph {

/// The region that `write` gives the nodes and results of. It starts with the sources of `outer`.
Region NestedRegion(const Builder& outer, const std::function<std::vector<Value>(Builder&)>& write);

/// Makes each outer value that the node's regions use an input of the node and a parameter of
/// every region, and adds the node. Gives its outputs.
std::vector<Value> AppendWithCaptures(Builder& builder, Node node);

/// Runs `check`, and makes its errors name the builder's sources.
void Explaining(const Builder& builder, const Operator& op, const std::function<void()>& check);

}  // namespace tvm::graph
