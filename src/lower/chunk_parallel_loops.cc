#include "lower/chunk_parallel_loops.h"

#include "arith/scoped_rewrite.h"
#include "tir/builder.h"
#include "tir/op.h"

namespace tvm::lower {
namespace {

using namespace tir;

/// Enough tasks to balance the largest machines, and few enough that claiming them costs nothing.
constexpr int64_t kMaxTasks = 256;

Stmt MakeSerial(const Stmt& stmt) {
  const auto* loop = stmt.As<For>();
  if (!loop || loop->kind != ForKind::kParallel) return stmt;
  return For{{}, loop->var, loop->min, loop->extent, ForKind::kSerial, loop->body};
}

Stmt Chunk(arith::Analyzer& analyzer, For loop) {
  loop.body = RewriteStmts(loop.body, MakeSerial);
  if (analyzer.BoundsOf(loop.extent).max <= kMaxTasks) return loop;
  Builder code;
  const std::string& name = loop.var->name;
  Expr extent =
      code.Bind(name + "_extent", analyzer.Simplify(Max(CastTo(kIndexType, loop.extent), 0)));
  Expr chunk = code.Bind(name + "_chunk", Max(CeilDiv(extent, kMaxTasks), 1));
  code.Parallel(name + "_task", CeilDiv(extent, chunk), [&](const Expr& task) {
    Expr start = code.Bind(name + "_start", task * chunk);
    code.Serial(name + "_count", Min(chunk, extent - start), [&](const Expr& count) {
      code.Append(Bind{{}, loop.var, CastTo(loop.var.dtype(), start + count), loop.body});
    });
  });
  return code.Finish();
}

Stmt Rewrite(arith::Analyzer& analyzer, const Stmt& stmt) {
  const auto* loop = stmt.As<For>();
  if (loop && loop->kind == ForKind::kParallel) return Chunk(analyzer, *loop);
  return MapChildrenInScope(analyzer, stmt,
                            [&](const Stmt& child) { return Rewrite(analyzer, child); });
}

}  // namespace

PrimFunc ChunkParallelLoops(const PrimFunc& func) {
  arith::Analyzer analyzer;
  return func.WithBody(Rewrite(analyzer, func->body));
}

}  // namespace tvm::lower
