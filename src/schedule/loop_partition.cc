// loop_partition(i, [2, None])
//
//   for i in range(n):           for i0 in range(2):
//       B[i] = A[i]                  B[i0] = A[i0]
//                                for i1 in range(2, n):
//                                    B[i1] = A[i1]

#include "arith/analyzer.h"
#include "schedule/dependence.h"
#include "tir/builder.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::schedule {
namespace {

using namespace tir;

/// The number of iterations before each piece, and then the loop's extent.
std::vector<Expr> CutsOf(const Step& step, const PrimFunc& func, const For& loop,
                         std::vector<std::optional<Expr>> factors) {
  if (factors.empty()) step.Refuse("there are no factors.");
  if (!factors.back()) factors.pop_back();
  std::vector<Expr> cuts{0};
  for (const std::optional<Expr>& factor : factors) {
    if (!factor) step.Refuse("only the last factor may be None.");
    step.RequireFunctionOf(func, *factor);
    if (factor->dtype() != kIndexType || !arith::CanProve(*factor > 0) ||
        AsInt(*factor) > Var::kMaxSize) {
      step.Refuse("the factor ", *factor, " is not known to be a positive size.");
    }
    cuts.push_back(cuts.back() + *factor);
  }
  if (arith::CanProve(loop.extent < cuts.back())) {
    step.Refuse("the factors give ", cuts.back(), " iterations, but the extent is ", loop.extent,
                ".");
  }
  if (!arith::CanProveEqual(cuts.back(), loop.extent)) cuts.push_back(loop.extent);
  return cuts;
}

}  // namespace

std::vector<LoopRef> LoopPartition(PrimFunc& func, const LoopRef& ref,
                                   const std::vector<std::optional<Expr>>& factors) {
  Step step("loop_partition", {ref});
  const Path path = step.Find(func->body, ref);
  const For& loop = *path.back().As<For>();
  step.RequireSerial(loop);
  step.RequireStableBounds(loop);
  const std::vector<Expr> cuts = CutsOf(step, func, loop, factors);

  std::vector<LoopRef> parts;
  std::vector<Stmt> pieces;
  for (size_t index = 0; index + 1 < cuts.size(); ++index) {
    const Var& var = parts.emplace_back(Text(ref->name, index));
    const Stmt copy = RenewBindings(Substitute(loop.body, {{loop.var, var}}));
    const Stmt body = RewriteStmts(copy, [&](const Stmt& stmt) -> Stmt {
      if (!stmt.As<Block>()) return stmt;
      Block block = *stmt.As<Block>();
      block.name = UnusedBlockName(func->body, Text(block.name, "_", var->name));
      return block;
    });
    const Expr extent = arith::Simplify(Min(cuts[index + 1], loop.extent) - cuts[index]);
    pieces.push_back(For{{}, var, loop.min + cuts[index], extent, ForKind::kSerial, body});
  }
  const Stmt body = Replace(path, MakeSequence(pieces));
  RequireIndependentLoops(step, body);
  func = func.WithBody(body);
  return parts;
}

}  // namespace tvm::schedule
