#include "lower/unroll_loops.h"

#include "lower/code_size.h"
#include "support/interrupt.h"
#include "tir/builder.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::lower {
namespace {

using namespace tir;

/// More statements than this overflow any instruction cache, and take minutes to compile.
constexpr double kMaxUnrolledSize = 1 << 14;

Stmt Unroll(const Stmt& stmt) {
  const auto* loop = stmt.As<For>();
  if (!loop || loop->kind != ForKind::kUnrolled) return stmt;
  std::optional<int64_t> extent = AsInt(loop->extent);
  if (!extent || UnrolledSize(stmt) > kMaxUnrolledSize) {
    return For{{}, loop->var, loop->min, loop->extent, ForKind::kSerial, loop->body};
  }
  std::vector<Stmt> copies;
  for (int64_t i = 0; i < *extent; ++i) {
    CheckInterrupt();
    copies.push_back(RenewBindings(Substitute(loop->body, {{loop->var, loop->min + i}})));
  }
  return MakeSequence(std::move(copies));
}

}  // namespace

PrimFunc UnrollLoops(const PrimFunc& func) {
  return func.WithBody(RewriteStmts(func->body, Unroll));
}

}  // namespace tvm::lower
