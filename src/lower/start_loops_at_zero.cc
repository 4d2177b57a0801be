#include "lower/start_loops_at_zero.h"

#include "tir/builder.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::lower {

using namespace tir;

PrimFunc StartLoopsAtZero(const PrimFunc& func) {
  return func.WithBody(RewriteStmts(func->body, [](const Stmt& stmt) {
    const auto* loop = stmt.As<For>();
    if (!loop || IsInt(loop->min, 0)) return stmt;
    Builder code;
    Expr start = code.Bind(loop->var->name + "_start", loop->min);
    code.Loop(loop->kind, loop->var->name + "_count", loop->extent, [&](const Expr& count) {
      code.Append(Bind{{}, loop->var, start + count, loop->body});
    });
    return code.Finish();
  }));
}

}  // namespace tvm::lower
