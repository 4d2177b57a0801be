#include "lower/gpu/settle_lane_guards.h"

#include "arith/scoped_rewrite.h"
#include "arith/summarize.h"
#include "tir/op.h"

namespace tvm::lower {
namespace {

using namespace tir;

Expr Settle(arith::Analyzer& analyzer, const For& loop, const Expr& expr) {
  const auto* test = expr.As<Binary>();
  if (!test || (test->op != BinaryOp::kLess && test->op != BinaryOp::kLessEqual) ||
      test->a.dtype() != kIndexType || !Uses(expr, loop.var) || arith::ReadsMemory(expr)) {
    return expr;
  }
  // The test holds if the margin is not negative, and so if its quotient is not.
  const Expr margin = test->b - test->a - (test->op == BinaryOp::kLess ? 1 : 0);
  if (Uses(analyzer.Simplify(margin / loop.extent), loop.var)) return expr;
  return Substitute(expr, {{loop.var, loop.min}});
}

Stmt Rewrite(arith::Analyzer& analyzer, const Stmt& stmt, const For* lanes) {
  const auto* loop = stmt.As<For>();
  const For* inner_lanes = lanes;
  if (loop && loop->kind == ForKind::kVectorized) {
    bool has_instruction = false;
    VisitStmts(stmt,
               [&](const Stmt& part) { has_instruction |= part.As<Instruction>() != nullptr; });
    if (has_instruction) {
      const For unrolled{{}, loop->var, loop->min, loop->extent, ForKind::kUnrolled, loop->body};
      return Rewrite(analyzer, unrolled, lanes);
    }
    inner_lanes = loop;
  }
  return MapChildrenInScope(
      analyzer, stmt, [&](const Stmt& child) { return Rewrite(analyzer, child, inner_lanes); },
      [&](const Expr& child) {
        if (!lanes) return child;
        return RewriteExprs(child,
                            [&](const Expr& part) { return Settle(analyzer, *lanes, part); });
      });
}

}  // namespace

PrimFunc SettleLaneGuards(const PrimFunc& kernel) {
  arith::Analyzer analyzer;
  return kernel.WithBody(Rewrite(analyzer, kernel->body, nullptr));
}

}  // namespace tvm::lower
