#pragma once

#include <string>
#include <vector>

#include "tir/function.h"

namespace tvm::codegen {

/// Checks the `count` values of type abi::Any at `arguments` against `params`, and binds each
/// parameter and each symbolic dimension. Errors name `function` and the argument.
tir::Stmt UnpackArguments(const std::string& function, const std::vector<tir::Param>& params,
                          const tir::Expr& arguments, const tir::Expr& count);

}  // namespace tvm::codegen
