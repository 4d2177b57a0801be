#include "lower/version_vector_loops.h"

#include "arith/scoped_rewrite.h"
#include "arith/simplify_stmt.h"
#include "lower/guards.h"
#include "tir/op.h"

namespace tvm::lower {
namespace {

using namespace tir;

/// A guard that fails in some lane every time is left out, so that the others can still go.
Expr EveryLanePasses(arith::Analyzer& analyzer, const For& loop) {
  Expr all = BoolConst(true);
  for (const Guard& guard : FindGuards(analyzer, loop)) {
    Expr worst_lane = guard.stride < 0 ? loop.min + loop.extent - 1 : loop.min;
    Expr passes = guard.offset + worst_lane * guard.stride >= 0;
    analyzer.Assuming(all, [&] { passes = analyzer.Simplify(passes); });
    if (!AsInt(passes)) all = all && passes;
  }
  return all;
}

Stmt Rewrite(arith::Analyzer& analyzer, const Stmt& stmt) {
  const auto* loop = stmt.As<For>();
  if (!loop || loop->kind != ForKind::kVectorized) {
    return MapChildrenInScope(analyzer, stmt,
                              [&](const Stmt& child) { return Rewrite(analyzer, child); });
  }
  Expr condition = EveryLanePasses(analyzer, *loop);
  if (AsInt(condition)) return stmt;
  return Simplify(If{{}, condition, stmt, RenewBindings(stmt)}, analyzer);
}

}  // namespace

PrimFunc VersionVectorLoops(const PrimFunc& func) {
  arith::Analyzer analyzer;
  return func.WithBody(Rewrite(analyzer, func->body));
}

}  // namespace tvm::lower
