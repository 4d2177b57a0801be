#include "lower/inline_lane_values.h"

#include "arith/summarize.h"
#include "tir/traverse.h"

namespace tvm::lower {
namespace {

using namespace tir;

/// Substituting a chain of values that each use the last one twice would be exponential.
constexpr int kMaxInlinedNodes = 128;

int CountNodes(const Expr& expr) {
  int count = 1;
  ForEachChild(expr, [&](const Expr& child) {
    if (count <= kMaxInlinedNodes) count += CountNodes(child);
  });
  return count;
}

bool IsLaneValue(const Expr& value, const Var& lane) {
  return (value.dtype() == kIndexType || value.dtype() == DataType::Bool()) && Uses(value, lane) &&
         CountNodes(value) <= kMaxInlinedNodes && !arith::ReadsMemory(value);
}

Expr InlineLets(const Expr& expr, const Var& lane) {
  return RewriteExprs(expr, [&](const Expr& node) {
    const auto* let = node.As<Let>();
    if (!let || !IsLaneValue(let->value, lane)) return node;
    return InlineLets(Substitute(let->body, {{let->var, let->value}}), lane);
  });
}

Stmt InlineBinds(const Stmt& stmt, const Var& lane) {
  if (const auto* bind = stmt.As<Bind>(); bind && IsLaneValue(bind->value, lane)) {
    return InlineBinds(Substitute(bind->body, {{bind->var, InlineLets(bind->value, lane)}}), lane);
  }
  return MapChildren(
      stmt, [&](const Stmt& child) { return InlineBinds(child, lane); },
      [&](const Expr& child) { return InlineLets(child, lane); });
}

}  // namespace

PrimFunc InlineLaneValues(const PrimFunc& func) {
  return func.WithBody(RewriteStmts(func->body, [](const Stmt& stmt) {
    const auto* loop = stmt.As<For>();
    return loop && loop->kind == ForKind::kVectorized ? InlineBinds(stmt, loop->var) : stmt;
  }));
}

}  // namespace tvm::lower
