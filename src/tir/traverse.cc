#include "tir/traverse.h"

#include "tir/fields.h"
#include "tir/op.h"

namespace tvm::tir {

void VisitExprs(const Expr& expr, const ExprVisitor& visit) {
  std::unordered_set<const ExprNode*> seen;
  const ExprVisitor walk = [&](const Expr& node) {
    if (!IsLeaf(node)) {
      if (&node != &expr && node.shared() && !seen.insert(node.get()).second) return;
      ForEachChild(node, walk);
    }
    visit(node);
  };
  walk(expr);
}

void VisitExprs(const Stmt& stmt, const ExprVisitor& visit) {
  ForEachChild(
      stmt, [&](const Stmt& child) { VisitExprs(child, visit); },
      [&](const Expr& child) { VisitExprs(child, visit); });
}

void VisitStmts(const Stmt& stmt, const StmtVisitor& visit) {
  ForEachChild(
      stmt, [&](const Stmt& child) { VisitStmts(child, visit); }, [](const Expr&) {});
  visit(stmt);
}

Expr RewriteExprs(const Expr& expr, const ExprRewriter& rewrite) {
  std::unordered_map<const ExprNode*, Expr> done;
  const ExprRewriter walk = [&](const Expr& node) {
    if (IsLeaf(node)) return rewrite(node);
    if (&node == &expr || !node.shared()) return rewrite(MapChildren(node, walk));
    Expr& result = done[node.get()];
    if (!result.defined()) result = rewrite(MapChildren(node, walk));
    return result;
  };
  return walk(expr);
}

Stmt RewriteExprs(const Stmt& stmt, const ExprRewriter& rewrite) {
  return MapChildren(
      stmt, [&](const Stmt& child) { return RewriteExprs(child, rewrite); },
      [&](const Expr& child) { return RewriteExprs(child, rewrite); });
}

Stmt RewriteStmts(const Stmt& stmt, const StmtRewriter& rewrite) {
  return rewrite(MapChildren(
      stmt, [&](const Stmt& child) { return RewriteStmts(child, rewrite); },
      [](const Expr& child) { return child; }));
}

Expr Substitute(const Expr& expr, const VarMap& values) {
  if (values.empty() || !expr.defined()) return expr;
  return RewriteExprs(expr, [&](const Expr& node) {
    if (node.As<Variable>() == nullptr) return node;
    const auto found = values.find(Var::From(node));
    return found != values.end() ? found->second : node;
  });
}

std::vector<Expr> Substitute(const std::vector<Expr>& exprs, const VarMap& values) {
  std::vector<Expr> results;
  results.reserve(exprs.size());
  for (const Expr& expr : exprs) results.push_back(Substitute(expr, values));
  return results;
}

Stmt Substitute(const Stmt& stmt, const VarMap& values) {
  if (values.empty() || !stmt.defined()) return stmt;
  return MapChildren(
      stmt, [&](const Stmt& child) { return Substitute(child, values); },
      [&](const Expr& child) { return Substitute(child, values); });
}

Stmt ReplaceBuffer(const Stmt& stmt, const Buffer& from, const Buffer& to) {
  const ExprRewriter redirect = [&](const Expr& expr) {
    const auto* load = expr.As<Load>();
    if (load == nullptr || !load->buffer.same_as(from)) return expr;
    return MakeLoad(to, load->indices, load->mask);
  };
  Stmt result = MapChildren(
      stmt, [&](const Stmt& child) { return ReplaceBuffer(child, from, to); },
      [&](const Expr& child) { return RewriteExprs(child, redirect); });
  const auto* store = result.As<Store>();
  if (store == nullptr || !store->buffer.same_as(from)) return result;
  return Store{{}, to, store->indices, store->value, store->mask};
}

bool Uses(const Expr& expr, const Var& var) {
  if (IsLeaf(expr)) return expr.same_as(var);
  bool found = false;
  VisitExprs(expr, [&](const Expr& node) { found = found || node.same_as(var); });
  return found;
}

}  // namespace tvm::tir
