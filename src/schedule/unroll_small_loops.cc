// annotate(i, "pragma_auto_unroll_max_step", 16)
//
//   for i, j, k in T.grid(8, 4, 4):      for i in range(8):
//       C[i] += A[i, j, k]                   for j in T.unroll(4):
//                                                for k in T.unroll(4):
//                                                    C[i] += A[i, j, k]

#include <limits>

#include "schedule/step.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::schedule {
namespace {

using namespace tir;

/// Adds to `steps` the statements that the result comes to, or infinity if a loop stays.
Stmt UnrollWithin(const Stmt& stmt, double max_steps, double& steps) {
  double inner = 0;
  const Stmt result = MapChildren(
      stmt, [&](const Stmt& child) { return UnrollWithin(child, max_steps, inner); },
      [](const Expr& child) { return child; });
  inner = std::max(inner, 1.0);
  if (!result.As<For>() || result.As<For>()->kind == ForKind::kVectorized) {
    steps += inner;
    return result;
  }
  For loop = *result.As<For>();
  const double total =
      inner * static_cast<double>(std::max<int64_t>(AsInt(loop.extent).value_or(1), 1));
  if (loop.kind == ForKind::kSerial && AsInt(loop.extent) && total <= max_steps) {
    loop.kind = ForKind::kUnrolled;
  }
  steps += loop.kind == ForKind::kUnrolled ? total : std::numeric_limits<double>::infinity();
  return loop;
}

}  // namespace

void UnrollSmallLoops(PrimFunc& func, const BlockOrLoop& scope, int64_t max_steps) {
  const auto* block = std::get_if<BlockRef>(&scope);
  const Path path = block && *block == kRootBlock
                        ? Path{func->body}
                        : Step::At("annotate", scope).FindEither(func->body, scope);
  double steps = 0;
  func = func.WithBody(
      Replace(path, UnrollWithin(path.back(), static_cast<double>(max_steps), steps)));
}

}  // namespace tvm::schedule
