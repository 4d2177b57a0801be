#pragma once

#include <dlpack/dlpack.h>

#include <string>
#include <vector>

#include "tir/function.h"

namespace tvm::codegen {

/// Throws unless each variable in a shape is a parameter or a whole dimension of one.
void CheckDimensionsCanBeBound(const std::string& function, const std::vector<tir::Param>& params);

/// Checks the `count` values of type abi::Any at `arguments` against `params`, and binds each
/// parameter and each symbolic dimension. Tensors must be on that kind of device. Errors name
/// `function` and the argument.
tir::Stmt UnpackArguments(const std::string& function, const std::vector<tir::Param>& params,
                          DLDeviceType device, const tir::Expr& arguments, const tir::Expr& count);

}  // namespace tvm::codegen
