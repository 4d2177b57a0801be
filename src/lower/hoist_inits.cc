#include "lower/hoist_inits.h"

#include <algorithm>
#include <optional>
#include <utility>

#include "arith/scoped_rewrite.h"
#include "arith/summarize.h"
#include "tir/builder.h"
#include "tir/op.h"

namespace tvm::lower {
namespace {

using namespace tir;

struct Nest {
  std::vector<For> loops;  ///< The outermost first.
  Block block;

  bool Feeds(const For& loop, IterKind kind) const {
    return std::any_of(block.iters.begin(), block.iters.end(), [&](const IterVar& iter) {
      return iter.kind == kind && Uses(iter.value, loop.var);
    });
  }

  Expr IsFirstTerm() const {
    Expr first = BoolConst(true);
    for (const IterVar& iter : block.iters) {
      if (iter.kind == IterKind::kReduce) first = first && Equal(iter.value, 0);
    }
    return first;
  }
};

std::optional<Nest> AsReductionNest(Stmt stmt) {
  std::vector<For> loops;
  for (; stmt.As<For>(); stmt = loops.back().body) loops.push_back(*stmt.As<For>());
  const auto* block = stmt.As<Block>();
  if (loops.empty() || !block || !block->init.defined()) return std::nullopt;
  Nest nest{std::move(loops), *block};
  return nest.Feeds(nest.loops[0], IterKind::kReduce) ? std::optional(nest) : std::nullopt;
}

/// The init must run only in the first iteration of each reduction loop, and see nothing of the
/// iterations that it overtakes.
bool CanHoist(arith::Analyzer& analyzer, const Nest& nest) {
  bool reads = nest.block.predicate.defined() && arith::ReadsMemory(nest.block.predicate);
  VisitExprs(nest.block.init, [&](const Expr& expr) { reads |= expr.As<Load>() != nullptr; });
  if (reads) return false;
  bool legal = true;
  analyzer.Scoped([&] {
    for (const For& loop : nest.loops) analyzer.Bind(loop.var, loop.min, loop.extent);
    analyzer.Assuming(nest.IsFirstTerm(), [&] {
      legal = std::all_of(nest.loops.begin(), nest.loops.end(), [&](const For& loop) {
        if (arith::ReadsMemory(loop.min + loop.extent)) return false;
        return !nest.Feeds(loop, IterKind::kReduce) ||
               (!nest.Feeds(loop, IterKind::kSpatial) && analyzer.CanProve(loop.var <= loop.min));
      });
    });
  });
  return legal;
}

Stmt Hoist(const Nest& nest) {
  Block first = nest.block;
  first.body = std::exchange(first.init, {});
  first.predicate =
      first.predicate.defined() ? first.predicate && nest.IsFirstTerm() : nest.IsFirstTerm();
  Block rest = nest.block;
  rest.init = {};
  Stmt init = first;
  Stmt update = rest;
  for (auto loop = nest.loops.rbegin(); loop != nest.loops.rend(); ++loop) {
    update = For{{}, loop->var, loop->min, loop->extent, loop->kind, update};
    if (nest.Feeds(*loop, IterKind::kReduce)) {
      init = If{{}, loop->extent > 0, Substitute(init, {{loop->var, loop->min}})};
    } else {
      init = For{{}, loop->var, loop->min, loop->extent, loop->kind, init};
    }
  }
  return MakeSequence({RenewBindings(init), update});
}

Stmt Rewrite(arith::Analyzer& analyzer, const Stmt& stmt) {
  if (auto nest = AsReductionNest(stmt); nest && CanHoist(analyzer, *nest)) return Hoist(*nest);
  return MapChildrenInScope(analyzer, stmt,
                            [&](const Stmt& child) { return Rewrite(analyzer, child); });
}

}  // namespace

PrimFunc HoistInits(const PrimFunc& func) {
  arith::Analyzer analyzer;
  return func.WithBody(Rewrite(analyzer, func->body));
}

}  // namespace tvm::lower
