#include "lower/gpu/factor_reduction.h"

#include <algorithm>

#include "arith/region.h"
#include "schedule/reduction.h"
#include "tir/builder.h"
#include "tir/traverse.h"

namespace tvm::lower {
namespace {

using namespace tir;

class Factorer {
 public:
  Factorer(const Stmt& nest, const Grid& grid) : nest_(nest), grid_(grid) {}

  std::optional<FactoredReduction> Search(const Stmt& stmt) {
    if (const auto* block = stmt.As<Block>()) return Factor(*block);
    const auto* loop = stmt.As<For>();
    if (!loop && !stmt.As<Sequence>() && !stmt.As<Allocate>()) return std::nullopt;
    if (loop) path_.push_back(loop);
    std::optional<FactoredReduction> found;
    ForEachChild(
        stmt, [&](const Stmt& child) { found = found ? found : Search(child); },
        [](const Expr&) {});
    if (loop) path_.pop_back();
    return found;
  }

 private:
  std::optional<FactoredReduction> Factor(const Block& block) {
    FactoredReduction result;
    std::vector<Var> reduced;
    for (const For* loop : path_) {
      if (!arith::Feeds(*loop, block, IterKind::kReduce)) continue;
      reduced.push_back(loop->var);
      if (IsThreadLoop(loop->kind)) result.axes.set(AxisOf(loop->kind));
    }
    if (result.axes.none() || !reduced[0].same_as(path_[0]->var)) return std::nullopt;
    const std::optional<schedule::Reduction> reduction = schedule::MatchReduction(block);
    if (!reduction || !CanWait(block, reduction->store->buffer, reduced)) return std::nullopt;

    const Buffer& output = reduction->store->buffer;
    std::vector<Expr> shape;
    std::vector<Expr> indices;
    for (const auto& [index, extent] : grid_.threads) {
      shape.push_back(extent);
      indices.push_back(index);
    }
    for (const For* loop : path_) {
      if (IsThreadLoop(loop->kind) || arith::Feeds(*loop, block, IterKind::kReduce)) continue;
      const ForKind kind = loop->kind == ForKind::kSerial ? loop->kind : ForKind::kUnrolled;
      result.loops.push_back({{}, loop->var, 0, loop->extent, kind, {}});
      shape.push_back(loop->extent);
      indices.push_back(loop->var);
    }
    result.reducer = reduction->op;
    result.partials = Buffer(output->name + "_partial", output->dtype, shape, Scope::kLocal);
    result.partial = result.partials(indices);
    result.total = Var(output->name + "_total", output->dtype);

    Block gather = block;
    for (IterVar& iter : gather.iters) iter.kind = IterKind::kSpatial;
    gather.init = {};
    gather.body = MakeStore(result.partials, indices,
                            MakeBinary(reduction->op, result.partial, reduction->term));
    result.accumulate = Replace(nest_, block, gather);
    result.finish = Finish(block, *reduction, reduced, result);
    return result;
  }

  /// Whether the first term decides if there is a result, and nothing in the nest looks at it.
  bool CanWait(const Block& block, const Buffer& output, const std::vector<Var>& reduced) const {
    const auto is_separate = [&](const For* loop) {
      if (!IsInt(loop->min, 0)) return false;
      if (arith::Feeds(*loop, block, IterKind::kReduce)) {
        return !arith::Feeds(*loop, block, IterKind::kSpatial);
      }
      if (!IsThreadLoop(loop->kind)) return AsInt(loop->extent).has_value();
      return std::ranges::none_of(reduced, [&](const Var& var) { return Uses(loop->extent, var); });
    };
    const auto holds_at_first = [&](const Expr& guard) {
      return arith::IsWeakestAtZero(guard, reduced);
    };
    const auto is_own = [&](const arith::Access& access) {
      return access.block == &block && access.allocation_depth == 0;
    };
    return std::ranges::all_of(path_, is_separate) &&
           std::ranges::all_of(arith::Conjuncts(block.predicate), holds_at_first) &&
           std::ranges::all_of(arith::AccessesOf(arith::CollectAccesses(nest_), output), is_own);
  }

  static Stmt Replace(const Stmt& stmt, const Block& from, const Block& to) {
    if (stmt.As<Block>() == &from) return to;
    return MapChildren(
        stmt, [&](const Stmt& child) { return Replace(child, from, to); },
        [](const Expr& child) { return child; });
  }

  Stmt Finish(const Block& block, const schedule::Reduction& reduction,
              const std::vector<Var>& reduced, const FactoredReduction& factored) const {
    VarMap first_term;
    for (const Var& var : reduced) first_term[var] = 0;
    VarMap values;
    Expr is_first = BoolConst(true);
    for (const IterVar& iter : block.iters) {
      values[iter.var] = Substitute(iter.value, first_term);
      if (iter.kind == IterKind::kReduce) is_first = is_first && Equal(values[iter.var], 0);
    }
    const Store& store = *reduction.store;
    Expr before = store.buffer(store.indices);
    if (block.init.defined()) before = IfThenElse(is_first, block.init.As<Store>()->value, before);
    Stmt finish =
        MakeStore(store.buffer, store.indices, MakeBinary(reduction.op, before, factored.total));
    finish = If{{}, Substitute(block.predicate, first_term), Substitute(finish, values)};
    for (auto outer = path_.rbegin(); outer != path_.rend(); ++outer) {
      const For& loop = **outer;
      if (IsThreadLoop(loop.kind) && !factored.axes[AxisOf(loop.kind)]) {
        finish = For{{}, loop.var, loop.min, loop.extent, loop.kind, finish};
      }
    }
    return finish;
  }

  const Stmt& nest_;
  const Grid& grid_;
  std::vector<const For*> path_;  ///< The loops from the nest's down to where the search is.
};

}  // namespace

std::optional<FactoredReduction> FactorReduction(const Stmt& nest, const Grid& grid) {
  return Factorer(nest, grid).Search(nest);
}

}  // namespace tvm::lower
