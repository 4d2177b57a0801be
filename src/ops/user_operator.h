#pragma once

#include <vector>

#include "graph/builder.h"

namespace tvm::ops {

/// Whether the function is a plain definition, of stages that are small enough to fuse.
bool FitsUserOperator(const tir::PrimFunc& func);

/// Applies a function that `te::CreatePrimFunc` made, and gives the tensors that it writes.
/// `inputs` are the buffers that it only reads, and `sizes` are its scalar parameters, among which
/// are all the variables in its shapes.
///
/// Each stage becomes a node, so that fusion groups the stages as it would our own operators. Only
/// a normalization stays whole, since fusion never joins a reduction to a later sweep of its row.
std::vector<graph::Value> EmitUserOperator(graph::Builder& builder, const tir::PrimFunc& func,
                                           const std::vector<graph::Value>& inputs,
                                           const graph::Exprs& sizes);

}  // namespace tvm::ops
