#pragma once

#include <string>
#include <vector>

#include "tir/function.h"

namespace tvm::codegen {

/// Throws unless each variable in a shape is a parameter or a whole dimension of one.
void CheckDimensionsCanBeBound(const std::string& function, const std::vector<tir::Param>& params);

/// Checks the `count` values of type abi::Any at `arguments` against `params`, and binds each
/// parameter and each symbolic dimension. Errors name `function` and the argument.
tir::Stmt UnpackArguments(const std::string& function, const std::vector<tir::Param>& params,
                          const tir::Expr& arguments, const tir::Expr& count);

}  // namespace tvm::codegen
