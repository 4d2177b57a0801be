// transform_block_layout("B", lambda i, j: (i * 8 + j,))
//
//   for i, j in T.grid(4, 8):        for ax0 in range(32):
//       B[i, j] = A[i, j]                B[ax0 // 8, ax0 % 8] = A[ax0 // 8, ax0 % 8]

#include <algorithm>

#include "schedule/block_axes.h"
#include "schedule/dependence.h"
#include "schedule/nest.h"
#include "schedule/reduction.h"
#include "tir/op.h"

namespace tvm::schedule {
namespace {

using namespace tir;

/// Only the terms of a reduction may depend on one another.
void RequireAnyOrder(const Step& step, const PlainNest& nest) {
  if (nest.loops.empty()) return;
  const bool reduces = MatchReduction(*nest.block).has_value();
  for (const Conflict& conflict : FindConflicts(step.Accesses(nest.path.front()), nest.loops)) {
    for (const For* loop : conflict.carriers) {
      if (reduces && arith::Feeds(*loop, *nest.block, IterKind::kReduce)) continue;
      step.Refuse(Describe(conflict, *loop), ", so their order must stay.");
    }
  }
}

IterKind KindOf(const Step& step, const Block& block, const Expr& new_axis) {
  auto uses = [&](IterKind kind) {
    return std::ranges::any_of(block.iters, [&](const IterVar& iter) {
      return iter.kind == kind && Uses(new_axis, iter.var);
    });
  };
  if (!uses(IterKind::kReduce)) return IterKind::kSpatial;
  if (uses(IterKind::kSpatial)) step.Refuse(new_axis, " mixes spatial and reduction axes.");
  return IterKind::kReduce;
}

}  // namespace

void TransformBlockLayout(PrimFunc& func, const BlockRef& name, const IndexMap& map) {
  Step step("transform_block_layout", name);
  const PlainNest old = RequirePlainNest(step, func, name);
  const Block& block = *old.block;
  if (!BlockNames(block.body).empty()) step.Refuse("the block holds another block.");
  RequireIndexMap(step, func, map, block.iters.size());
  RequireAnyOrder(step, old);
  const Inverse inverse = RequireInverse(step, map, ExtentsOf(block.iters));
  if (!IsInt(inverse.is_padding, 0)) {
    step.Refuse("the axes ", ListText(ExtentsOf(block.iters)), " do not fill the new ones, ",
                ListText(inverse.shape), ". Use pad_einsum first, or split the loops.");
  }

  const std::vector<Var> old_vars = VarsOf(block.iters);
  const std::vector<Expr> values = map({old_vars.begin(), old_vars.end()});
  std::vector<IterVar> axes;
  arith::Box box;
  for (size_t axis = 0; axis < values.size(); ++axis) {
    axes.push_back(
        {inverse.map.indices[axis], inverse.shape[axis], KindOf(step, block, values[axis]), 0});
    box.push_back({0, inverse.shape[axis]});
  }
  VarMap old_axes;
  for (size_t axis = 0; axis < old_vars.size(); ++axis) {
    old_axes[old_vars[axis]] = inverse.map.results[axis];
  }
  const Stmt nest = Nest(box, true).Around(WithAxes(block, axes, old_axes), {}, {});
  for (const Var& var : FreeVars(nest)) {
    if (std::ranges::any_of(old.loops, [&](const For* loop) { return loop->var.same_as(var); })) {
      step.Refuse("the block uses the loop ", var, " and not an axis of its own.");
    }
  }
  const Stmt body = Replace(old.path, nest);
  RequireIndependentLoops(step, body);
  func = func.WithBody(body);
}

}  // namespace tvm::schedule
