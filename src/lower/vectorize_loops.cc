#include "lower/vectorize_loops.h"

#include "arith/scoped_rewrite.h"
#include "lower/widen.h"
#include "support/interrupt.h"
#include "tir/builder.h"
#include "tir/op.h"

namespace tvm::lower {
namespace {

using namespace tir;

/// The bytes of the widest registers. Longer vectors only make a back end slow.
constexpr int64_t kMaxLanes = 64;

/// The same iterations, as a serial loop over whole vectors and then a shorter one.
Stmt SplitIntoVectors(const For& loop, int64_t extent) {
  Builder code;
  auto append_vector = [&](const Expr& start, int64_t lanes) {
    code.Vectorized(loop.var->name, lanes, [&](const Expr& lane) {
      Expr value = CastTo(loop.var.dtype(), start + lane);
      code.Append(RenewBindings(Substitute(loop.body, {{loop.var, value}})));
    });
  };
  code.Serial(loop.var->name + "_vector", extent / kMaxLanes,
              [&](const Expr& vector) { append_vector(vector * kMaxLanes, kMaxLanes); });
  append_vector(extent - extent % kMaxLanes, extent % kMaxLanes);
  return code.Finish();
}

Stmt Rewrite(arith::Analyzer& analyzer, const Stmt& stmt) {
  CheckInterrupt();
  Stmt result = MapChildrenInScope(analyzer, stmt,
                                   [&](const Stmt& child) { return Rewrite(analyzer, child); });
  const auto* loop = result.As<For>();
  if (!loop || loop->kind != ForKind::kVectorized) return result;
  int64_t extent = IsInt(loop->min, 0) ? AsInt(loop->extent).value_or(0) : 0;
  if (extent > kMaxLanes) return Rewrite(analyzer, SplitIntoVectors(*loop, extent));
  if (extent > 1) {
    if (auto widened = Widen(analyzer, loop->body, loop->var, static_cast<int>(extent))) {
      return *widened;
    }
  }
  return For{{}, loop->var, loop->min, loop->extent, ForKind::kSerial, loop->body};
}

}  // namespace

PrimFunc VectorizeLoops(const PrimFunc& func) {
  arith::Analyzer analyzer;
  return func.WithBody(Rewrite(analyzer, func->body));
}

}  // namespace tvm::lower
