#pragma once

#include <string>

#include "tir/expr.h"

namespace tvm::codegen {

/// The C library's function for a lane-by-lane intrinsic on float32 or float64, such as "sinf".
std::string MathFunctionName(tir::Intrinsic op, DataType dtype);

}  // namespace tvm::codegen
