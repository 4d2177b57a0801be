#pragma once

#include <llvm/IR/IRBuilder.h>

#include "tir/expr.h"

namespace tvm::codegen {

/// The instructions for a dot product that `ExpandDots` has left.
llvm::Value* EmitDot(llvm::IRBuilderBase& builder, const tir::Call& dot,
                     llvm::ArrayRef<llvm::Value*> operands);

}  // namespace tvm::codegen
