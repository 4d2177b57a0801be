#include "arith/scoped_rewrite.h"

#include "tir/op.h"

namespace tvm::arith {

using namespace tir;

Stmt MapChildrenInScope(Analyzer& analyzer, const Stmt& stmt, const StmtRewriter& rewrite_stmt,
                        const ExprRewriter& rewrite_expr) {
  if (const auto* node = stmt.As<If>()) {
    If result{{}, rewrite_expr(node->condition), {}};
    analyzer.Assuming(node->condition, [&] { result.then_case = rewrite_stmt(node->then_case); });
    if (node->else_case.defined()) {
      analyzer.Assuming(!node->condition,
                        [&] { result.else_case = rewrite_stmt(node->else_case); });
    }
    return result;
  }
  const auto* loop = stmt.As<For>();
  const auto* bind = stmt.As<Bind>();
  if (!loop && !bind) return MapChildren(stmt, rewrite_stmt, rewrite_expr);
  auto rewrite_body = [&](Stmt body) {
    analyzer.Scoped([&] {
      if (loop) analyzer.Bind(loop->var, loop->min, loop->extent);
      if (bind) analyzer.BindValue(bind->var, bind->value);
      body = rewrite_stmt(body);
    });
    return body;
  };
  return MapChildren(stmt, rewrite_body, rewrite_expr);
}

Stmt MapChildrenInScope(Analyzer& analyzer, const Stmt& stmt, const StmtRewriter& rewrite) {
  return MapChildrenInScope(analyzer, stmt, rewrite, [](const Expr& expr) { return expr; });
}

Expr MapChildrenInScope(Analyzer& analyzer, const Expr& expr, const ExprRewriter& rewrite) {
  if (const auto* node = expr.As<Let>()) {
    Let result{{node->dtype}, node->var, rewrite(node->value), {}};
    analyzer.Scoped([&] {
      analyzer.BindValue(node->var, node->value);
      result.body = rewrite(node->body);
    });
    return result;
  }
  if (const auto* node = expr.As<Call>(); node && node->op == Intrinsic::kIfThenElse) {
    Call result = *node;
    result.args[0] = rewrite(node->args[0]);
    analyzer.Assuming(node->args[0], [&] { result.args[1] = rewrite(node->args[1]); });
    analyzer.Assuming(!node->args[0], [&] { result.args[2] = rewrite(node->args[2]); });
    return result;
  }
  return MapChildren(expr, rewrite);
}

}  // namespace tvm::arith
