#pragma once

#include "arith/analyzer.h"
#include "tir/traverse.h"

// As tir::MapChildren, but while a child is rewritten the analyzer knows what its parent tells of
// it: a loop's range, a bound value, or the outcome of a condition.

namespace tvm::arith {

tir::Stmt MapChildrenInScope(Analyzer& analyzer, const tir::Stmt& stmt,
                             const tir::StmtRewriter& rewrite_stmt,
                             const tir::ExprRewriter& rewrite_expr);
/// Leaves the expressions as they are.
tir::Stmt MapChildrenInScope(Analyzer& analyzer, const tir::Stmt& stmt,
                             const tir::StmtRewriter& rewrite);
tir::Expr MapChildrenInScope(Analyzer& analyzer, const tir::Expr& expr,
                             const tir::ExprRewriter& rewrite);

}  // namespace tvm::arith
