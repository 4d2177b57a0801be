#pragma once

#include <string_view>
#include <vector>

#include "graph/attributes.h"
#include "te/definition.h"

namespace tvm::ops {

/// An operator's definition over a user's sizes.
struct AppliedOperator {
  /// Its padding is spelled out, and its values and reduction extents use the user's variables.
  /// Only the identity of its buffers counts.
  te::Definition definition;
  std::vector<graph::Exprs> shapes;  ///< Of each stage, in int32 if the user's sizes are.
  std::vector<tir::Assert> checks;   ///< What it assumes of symbolic sizes.
};

/// Applies an operator that is a compute definition to tensors like `inputs`. Their shapes, and the
/// attributes, may be in int32. The result is always a stage.
AppliedOperator DefinitionAt(std::string_view name, const std::vector<tir::Buffer>& inputs,
                             graph::Attributes attributes);

}  // namespace tvm::ops
