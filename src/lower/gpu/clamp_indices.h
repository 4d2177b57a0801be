#pragma once

#include "tir/stmt.h"

namespace tvm::lower {

/// Replaces each `kCheckedIndex` by the nearest index that is in range. An axis of size 0 has none,
/// so if there may be one, an access to a tensor at an index that comes from data is skipped unless
/// it is inside. A skipped load gives 0.
tir::Stmt ClampCheckedIndices(const tir::Stmt& stmt);

/// The call, if `expr` is a `kCheckedIndex`.
const tir::Call* AsCheckedIndex(const tir::Expr& expr);

}  // namespace tvm::lower
