#pragma once

#include <string>
#include <vector>

#include "graph/graph.h"
#include "kernels/computation.h"
#include "optimize/formula.h"

namespace tvm::optimize {

/// An injective node that is computed from the main node's result, one element at a time.
struct EpilogueStep {
  const Formula* formula;
  /// The element of its output that it computes, in terms of the axes of the main node's result.
  graph::Exprs indices;
};

/// Nodes that become one kernel. Only the last of the epilogue, or else the main node, has its
/// output stored.
struct Group {
  /// Injective nodes that are computed wherever the others read them.
  std::vector<const Formula*> prologue;
  const Formula* main;
  std::vector<EpilogueStep> epilogue;
};

/// The prologue, the main node and the epilogue.
std::vector<const Formula*> MembersOf(const Group& group);

/// One step of a region after fusion: a computation, or a node that has no compute definition.
struct Step {
  /// For a computation, only its inputs, its output and its sources are set.
  graph::Node node;
  std::optional<kernels::Computation> computation{};
  std::string name{};
  /// Set if the output is a contiguous part of the only input, when that is dense: where it starts.
  tir::Expr view_offset{};
  /// Whether it only copies its input into another layout.
  bool is_relayout = false;
};

/// The group as one computation.
Step Compose(const Group& group);

}  // namespace tvm::optimize
