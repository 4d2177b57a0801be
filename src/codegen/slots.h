#pragma once

#include <vector>

#include "tir/function.h"

// Values passed in an array of 64-bit slots: the arguments of `Convention::kSlots`, and the closure
// of a parallel loop. A buffer is its address. A variable lies at the start of its slot as it would
// in any memory, and a vector takes as many slots as it needs.

namespace tvm::codegen {

int64_t CountSlots(const std::vector<tir::Param>& params);

tir::Stmt WriteSlots(const std::vector<tir::Param>& params, const tir::Buffer& slots);

/// Binds each parameter from the slots at `address`.
tir::Stmt ReadSlots(const std::vector<tir::Param>& params, const tir::Expr& address);

}  // namespace tvm::codegen
