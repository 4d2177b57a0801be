#pragma once

#include "tir/function.h"

namespace tvm::tir {

/// `stmt` as a function of the variables and then the buffers that it uses but does not bind, each
/// in order of first use.
PrimFunc Closure(const Stmt& stmt);

}  // namespace tvm::tir
