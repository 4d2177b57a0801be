#pragma once

#include "tir/stmt.h"

namespace tvm::lower {

/// Roughly how many statements there will be once the unrolled loops are written out.
double UnrolledSize(const tir::Stmt& stmt);

}  // namespace tvm::lower
