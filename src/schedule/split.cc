// split(i, [None, 8])
//
//   for i in range(20):          for i_0 in range(3):
//       B[i] = A[i]                  for i_1 in range(8):
//                                        B[i_0 * 8 + i_1] = A[i_0 * 8 + i_1] where i_0 * 8 + i_1 <
//                                        20

#include <algorithm>

#include "arith/analyzer.h"
#include "schedule/step.h"
#include "support/checked.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::schedule {
namespace {

using namespace tir;

/// A guard goes into the blocks' predicates, so that the loops inside can still be reordered.
Stmt AddGuard(const Stmt& stmt, const Expr& guard) {
  if (const auto* block = stmt.As<Block>(); block && !arith::ReadsMemory(block->predicate)) {
    Block guarded = *block;
    guarded.predicate = IsInt(block->predicate, 1) ? guard : block->predicate && guard;
    return guarded;
  }
  bool reads_memory = false;
  ForEachChild(
      stmt, [](const Stmt&) {},
      [&](const Expr& expr) { reads_memory |= arith::ReadsMemory(expr); });
  if (reads_memory || !(stmt.As<For>() || stmt.As<Sequence>() || stmt.As<Allocate>())) {
    return If{{}, guard, stmt};
  }
  return MapChildren(
      stmt, [&](const Stmt& child) { return AddGuard(child, guard); },
      [](const Expr& expr) { return expr; });
}

std::vector<Expr> CompleteFactors(const Step& step, const Path& path,
                                  const std::vector<std::optional<Expr>>& factors) {
  const For& loop = *path.back().As<For>();
  if (factors.empty()) step.Refuse("there are no factors.");
  auto missing = std::count_if(factors.begin(), factors.end(), [](const auto& f) { return !f; });
  if (missing > 1) step.Refuse("only one factor may be None, but ", missing, " are.");
  std::vector<Var> in_scope = FreeVars(path.front());
  Expr product = 1;
  int64_t constant_product = 1;
  for (const std::optional<Expr>& factor : factors) {
    if (!factor) continue;
    if (factor->dtype() != kIndexType || arith::ReadsMemory(*factor) ||
        !arith::CanProve(*factor > 0)) {
      step.Refuse("the factor ", *factor, " is not known to be a positive integer.");
    }
    for (const Var& var : FreeVars(*factor)) {
      if (std::none_of(in_scope.begin(), in_scope.end(),
                       [&](const Var& known) { return known.same_as(var); })) {
        step.Refuse("the factor ", *factor, " uses ", var, ", which is no size of the function.");
      }
    }
    constant_product = TryMultiply(constant_product, AsInt(*factor).value_or(1)).value_or(-1);
    if (constant_product < 0 || constant_product > Var::kMaxSize) {
      step.Refuse("the product of the factors is above ", Var::kMaxSize, ".");
    }
    product = product * *factor;
  }
  if (missing == 0 && !arith::CanProve(loop.extent <= product)) {
    step.Refuse("the factors give ", product, " iterations, but the extent is ", loop.extent,
                ". Leave one of them None.");
  }
  std::vector<Expr> extents;
  for (const std::optional<Expr>& factor : factors) {
    extents.push_back(factor ? *factor : arith::Simplify(CeilDiv(loop.extent, product)));
  }
  return extents;
}

}  // namespace

std::vector<LoopRef> Split(PrimFunc& func, const LoopRef& loop_ref,
                           const std::vector<std::optional<Expr>>& factors) {
  Step step("split", {loop_ref});
  Path path = step.Find(func->body, loop_ref);
  const For& loop = *path.back().As<For>();
  step.RequireSerial(loop);
  step.RequireStableBounds(loop);
  std::vector<Expr> extents = CompleteFactors(step, path, factors);

  std::vector<LoopRef> parts;
  Expr position = 0;
  for (const Expr& extent : extents) {
    parts.emplace_back(Text(loop.var->name, "_", parts.size()));
    position = position * extent + parts.back();
  }
  Stmt body = Substitute(loop.body, {{loop.var, loop.min + position}});
  if (!arith::CanProveEqual(Product(extents), loop.extent)) {
    body = AddGuard(body, position < loop.extent);
  }
  for (size_t index = parts.size(); index-- > 0;) {
    body = For{{}, parts[index], 0, extents[index], ForKind::kSerial, body};
  }
  func = func.WithBody(Replace(path, body));
  return parts;
}

}  // namespace tvm::schedule
