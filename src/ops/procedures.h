#pragma once

#include <vector>

#include "ops/operands.h"
#include "tir/builder.h"

// The vocabulary of operators that are procedures in the loop IR.

namespace tvm::ops {

using graph::Procedure;

/// The procedure whose body is all that `code` holds.
Procedure FinishProcedure(const std::vector<Tensor>& inputs, const std::vector<Tensor>& outputs,
                          tir::Builder& code);

/// Runs `body` in parallel on the indices of each line along `axis`, with that axis left out.
void ForEachLine(tir::Builder& code, const Shape& shape, int axis,
                 const tir::Builder::NestBody& body);

}  // namespace tvm::ops
