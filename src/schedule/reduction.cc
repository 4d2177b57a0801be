#include "schedule/reduction.h"

#include <algorithm>
#include <utility>

#include "arith/interval.h"
#include "arith/inverse.h"
#include "arith/region.h"
#include "tir/equality.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::schedule {
namespace {

using namespace tir;

bool IsReducer(BinaryOp op) {
  return op == BinaryOp::kAdd || op == BinaryOp::kMul || op == BinaryOp::kMin ||
         op == BinaryOp::kMax || op == BinaryOp::kAnd || op == BinaryOp::kOr;
}

bool Reads(const Expr& expr, const Buffer& buffer) {
  bool found = false;
  VisitExprs(expr, [&](const Expr& part) {
    found |= part.As<Load>() && part.As<Load>()->buffer.same_as(buffer);
  });
  return found;
}

bool UsesReductionAxis(const Expr& expr, const Block& block) {
  return std::any_of(block.iters.begin(), block.iters.end(), [&](const IterVar& iter) {
    return iter.kind == IterKind::kReduce && Uses(expr, iter.var);
  });
}

std::optional<Reduction> MatchUpdate(const Store& store) {
  Expr accumulator = store.buffer(store.indices);
  if (const auto* binary = store.value.As<Binary>(); binary && IsReducer(binary->op)) {
    if (StructuralEqual(binary->a, accumulator)) return Reduction{&store, binary->op, binary->b};
    if (StructuralEqual(binary->b, accumulator)) return Reduction{&store, binary->op, binary->a};
  }
  const auto* call = store.value.As<Call>();
  if (call && call->op == Intrinsic::kMulAdd && StructuralEqual(call->args[2], accumulator)) {
    return Reduction{&store, BinaryOp::kAdd, call->args[0] * call->args[1]};
  }
  return std::nullopt;
}

}  // namespace

std::optional<Reduction> MatchReduction(const Block& block) {
  const auto* store = block.body.As<Store>();
  if (!store || store->mask.defined()) return std::nullopt;
  std::optional<Reduction> reduction = MatchUpdate(*store);
  if (!reduction || Reads(reduction->term, store->buffer)) return std::nullopt;
  // What the block does must not depend on how far it has got.
  if (Reads(block.predicate, store->buffer) ||
      std::any_of(block.iters.begin(), block.iters.end(),
                  [&](const IterVar& iter) { return Reads(iter.value, store->buffer); })) {
    return std::nullopt;
  }
  for (const Expr& index : store->indices) {
    if (UsesReductionAxis(index, block) || arith::ReadsMemory(index)) return std::nullopt;
  }
  if (!block.init.defined()) return reduction;
  const auto* init = block.init.As<Store>();
  if (!init || !init->buffer.same_as(store->buffer) || Reads(init->value, store->buffer) ||
      !StructuralEqual(init->indices, store->indices) || UsesReductionAxis(init->value, block)) {
    return std::nullopt;
  }
  return reduction;
}

std::optional<std::string> WhyLoopsAreMixed(const arith::Access& store, size_t depth) {
  const Block& block = *store.block;
  std::vector<Expr> reduction_values;
  for (const IterVar& iter : block.iters) {
    if (iter.kind == IterKind::kReduce) reduction_values.push_back(iter.value);
  }
  std::vector<bool> by_element = arith::PinnedLoops(store, store, depth);
  std::vector<bool> by_term = arith::PinnedLoops(store, reduction_values, 0);
  VarMap starts;
  for (size_t index = 0; index < store.loops.size(); ++index) {
    const For& loop = *store.loops[index];
    if (!arith::Feeds(loop, block, IterKind::kReduce)) {
      if (by_element[index] || store.IsDead()) continue;
      return Text("two iterations of ", loop.var->name, " may compute the same ", store);
    }
    if (arith::Feeds(loop, block, IterKind::kSpatial)) {
      return Text(loop.var->name, " runs over both a spatial and a reduction axis of ", store);
    }
    if (!by_term[index] && !store.IsDead()) {
      return Text("two iterations of ", loop.var->name, " may add the same term to ", store);
    }
    starts[loop.var] = loop.min;
  }
  for (const Expr& value : reduction_values) {
    if (!arith::CanProveEqual(Substitute(value, starts), 0)) {
      return Text("the reduction axis ", value, " of ", store, " does not start at 0");
    }
  }
  return std::nullopt;
}

void RequireEveryTerm(const Step& step, const arith::Access& store) {
  if (auto reason = WhyLoopsAreMixed(store, arith::ReductionDepth(store))) {
    step.Refuse(*reason, ".");
  }
  // Think of the block as marking each term that it takes in a buffer over the reduction axes.
  const Block& block = *store.block;
  arith::Access mark;
  mark.buffer = store.buffer;
  std::vector<Expr> extents;
  for (const IterVar& iter : block.iters) {
    if (iter.kind != IterKind::kReduce) continue;
    mark.indices.push_back(iter.value);
    extents.push_back(iter.extent);
  }
  std::copy_if(store.loops.begin(), store.loops.end(), std::back_inserter(mark.loops),
               [&](const For* loop) { return arith::Feeds(*loop, block, IterKind::kReduce); });
  for (const Expr& guard : arith::Conjuncts(block.predicate)) {
    if (std::any_of(mark.loops.begin(), mark.loops.end(),
                    [&](const For* loop) { return Uses(guard, loop->var); })) {
      mark.guards.push_back(guard);
    }
  }
  if (store.is_uncertain || !(store.IsDead() || arith::Fills(mark, extents))) {
    step.Refuse("it cannot be shown that ", store, " takes every term of its reduction.");
  }
}

Stmt InitNest(const Step& step, const arith::Access& store, size_t depth, const BlockRef& name) {
  const Block& block = *store.block;
  Block init{{}, name, {}, {}, {}, block.init};
  bool has_elements = true;
  std::vector<Expr> has_terms;
  for (const IterVar& iter : block.iters) {
    if (iter.kind == IterKind::kSpatial) {
      init.iters.push_back(iter);
      has_elements &= !IsInt(iter.extent, 0);
    } else if (!AsInt(iter.extent)) {
      has_terms.push_back(iter.extent > 0);
    }
  }

  arith::AccessAnalyzer analyzer(store);
  std::vector<For> loops;
  VarMap values;
  for (size_t index = depth; index < store.loops.size(); ++index) {
    For loop = *store.loops[index];
    if (!analyzer.IsInvariant(loop.min + loop.extent, depth)) {
      step.Refuse("the bounds of ", loop.var->name, " are not fixed.");
    }
    if (!arith::Feeds(loop, block, IterKind::kReduce) || !has_elements) {
      Var copy(loop.var->name + "_init");
      values[std::exchange(loop.var, copy)] = copy;
      loops.push_back(loop);
    } else {
      values[loop.var] = loop.min;
    }
  }

  // A guard on the reduction's own extent would keep an empty reduction from its init.
  std::vector<Expr> guards = arith::Conjuncts(Substitute(block.predicate, values));
  arith::Access nowhere;
  arith::AccessAnalyzer outside(nowhere);
  outside.AssumingAll(has_terms, [&] {
    std::erase_if(guards, [&](const Expr& guard) { return outside.CanProve(guard); });
  });
  init.predicate = arith::Conjunction(guards);

  Stmt nest = RenewBindings(Substitute(Stmt(init), values));
  for (auto loop = loops.rbegin(); loop != loops.rend(); ++loop) {
    nest = For{{}, loop->var, loop->min, loop->extent, loop->kind, nest};
  }
  return nest;
}

}  // namespace tvm::schedule
