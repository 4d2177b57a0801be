#pragma once

#include <optional>
#include <vector>

#include "optimize/group.h"

namespace tvm::optimize {

/// Tracks one element of a node's result through the nodes after it.
class Epilogue {
 public:
  explicit Epilogue(const Formula& main);

  /// Adds a node, if each element of its output needs just the one element in hand of the tensors
  /// tracked so far, and each of those elements makes exactly one of its own.
  bool Extend(const Formula& formula);

  const std::vector<EpilogueStep>& steps() const { return steps_; }

 private:
  /// The element of the reader's output for which `read` takes the element at `indices`.
  std::optional<graph::Exprs> Follow(const Formula& reader, const Formula::Read& read,
                                     const graph::Exprs& indices);

  arith::Analyzer analyzer_;
  ir::IdentityMap<graph::Value, graph::Exprs> elements_;
  std::vector<EpilogueStep> steps_;
};

}  // namespace tvm::optimize
