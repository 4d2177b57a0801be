#pragma once

#include "arith/analyzer.h"
#include "tir/stmt.h"

namespace tvm::arith {

/// Simplifies every expression with what the statements around it tell, on top of what `analyzer`
/// knows. Removes decided branches and assertions, and loops of one iteration, of none, or with
/// nothing to do. A `Bind` is substituted only if its value is a constant or a variable.
tir::Stmt Simplify(const tir::Stmt& stmt, Analyzer& analyzer);
tir::Stmt Simplify(const tir::Stmt& stmt);

}  // namespace tvm::arith
