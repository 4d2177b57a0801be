#include "lower/gpu/map_threads.h"

#include <algorithm>
#include <utility>

#include "arith/access.h"
#include "arith/analyzer.h"
#include "lower/gpu/divergence.h"
#include "lower/gpu/factor_reduction.h"
#include "lower/gpu/thread_reduction.h"
#include "support/error.h"
#include "te/definition.h"
#include "tir/equality.h"
#include "tir/traverse.h"

namespace tvm::lower {
namespace {

using namespace tir;

/// A statement and the threads that are to run it. Neighbours with one guard can share a branch.
struct Guarded {
  Stmt stmt;
  Expr guard = BoolConst(true);

  Stmt Applied() const { return IsInt(guard, 1) ? stmt : If{{}, guard, stmt}; }
};

class ThreadMapper {
 public:
  ThreadMapper(const Grid& grid, const target::GpuFacts& gpu)
      : grid_(grid), gpu_(gpu), divergence_(grid) {}

  Guarded Map(const Stmt& stmt) {
    if (const auto* loop = stmt.As<For>()) {
      if (auto reduction = FactorReduction(stmt, grid_)) return {MapReduction(*reduction)};
      if (IsThreadLoop(loop->kind)) return {MapThreadLoop(stmt)};
    }
    if (const auto* block = stmt.As<Block>()) RefuseReductionOverThreads(*block);
    if (const auto* store = stmt.As<Store>()) return {stmt, GuardOfStore(stmt, store->buffer)};
    if (IsInstruction(stmt, InstructionOp::kBarrier)) return {stmt};
    if (stmt.As<Instruction>()) return {stmt, InsideLoops(Axes().set())};
    if (stmt.As<Assert>() || stmt.As<Evaluate>()) {
      return {stmt, InsideLoops(control_ | divergence_.OfOperands(stmt))};
    }
    return MapCompound(stmt);
  }

 private:
  Guarded MapCompound(const Stmt& stmt) {
    std::vector<Guarded> children;
    const Axes outer = std::exchange(control_, control_ | divergence_.OfControl(stmt));
    ForEachChild(
        stmt, [&](const Stmt& child) { children.push_back(Map(child)); }, [](const Expr&) {});
    control_ = outer;
    const bool have_one_guard = std::ranges::all_of(children, [&](const Guarded& child) {
      return StructuralEqual(child.guard, children[0].guard);
    });
    auto next = children.begin();
    const Stmt result = MapChildren(
        stmt, [&](const Stmt&) { return have_one_guard ? next++->stmt : next++->Applied(); },
        [&](const Expr& child) { return Protected(child); });
    return have_one_guard && !children.empty() ? Guarded{result, children[0].guard}
                                               : Guarded{result};
  }

  Stmt MapThreadLoop(const Stmt& stmt) {
    const For& loop = *stmt.As<For>();
    const size_t axis = AxisOf(loop.kind);
    Builder code;
    const auto settled = [&](const Expr& bound) {
      if (!arith::ReadsMemory(bound)) return bound;
      const Expr name = code.Bind(loop.var->name + "_bound", Protected(bound));
      divergence_.Define(Var::From(name), control_ | divergence_.Of(bound));
      return name;
    };
    const Expr min = settled(loop.min);
    const Expr extent = settled(loop.extent);

    const Axes outer_control = std::exchange(control_, control_ | divergence_.OfControl(stmt));
    const Expr outer_extent = std::exchange(extents_[axis], extent);
    thread_loops_.push_back(&loop);
    const Stmt body = Map(loop.body).Applied();
    thread_loops_.pop_back();
    extents_[axis] = outer_extent;
    control_ = outer_control;

    // What does not differ between threads has no guard, but must not outlive an empty loop.
    code.If(arith::Simplify(extent > 0), [&] {
      const Stmt mapped = Substitute(body, {{loop.var, min + grid_.threads[axis].index}});
      code.Append(For{{}, Var("once"), 0, 1, loop.kind, mapped});
    });
    return code.Finish();
  }

  Stmt MapReduction(const FactoredReduction& reduction) {
    const auto in_loops = [&](Stmt body) {
      for (auto loop = reduction.loops.rbegin(); loop != reduction.loops.rend(); ++loop) {
        body = For{{}, loop->var, loop->min, loop->extent, loop->kind, body};
      }
      return body;
    };
    const Stmt start = MakeStore(reduction.partials, reduction.partial.As<Load>()->indices,
                                 te::IdentityOf(reduction.reducer, reduction.partials->dtype));
    const Stmt accumulate = Map(reduction.accumulate).Applied();

    ThreadGroups groups{0, 1, {}};
    const std::array<Expr, 3> outer_extents = extents_;
    for (size_t axis = 0; axis < 3; ++axis) {
      if (reduction.axes[axis]) {
        groups.digits.push_back({groups.threads, grid_.ThreadsAlong(axis)});
        extents_[axis] = {};
      }
      groups.thread = grid_.threads[axis].index * groups.threads + groups.thread;
      groups.threads *= grid_.ThreadsAlong(axis);
    }
    divergence_.Define(reduction.total, ~reduction.axes);
    const Stmt finish = Map(reduction.finish).Applied();
    extents_ = outer_extents;

    Builder combine;
    const Reducer reducer = [&](const Expr& a, const Expr& b) {
      return MakeBinary(reduction.reducer, a, b);
    };
    const Expr total = ReduceOverThreads(combine, {reduction.partial}, reducer, groups, gpu_)[0];
    combine.Append(Bind{{}, reduction.total, total, finish});
    return Allocate{{},
                    reduction.partials,
                    MakeSequence({in_loops(start), accumulate, in_loops(combine.Finish())})};
  }

  void RefuseReductionOverThreads(const Block& block) const {
    for (const For* loop : thread_loops_) {
      if (!arith::Feeds(*loop, block, IterKind::kReduce)) continue;
      throw Unsupported(
          "the block \"", block.name, "\" reduces over the loop ", loop->var,
          ", which is bound to ", ThreadName(loop->kind),
          ". Inside that loop, only loops from 0 may lead to the block, each must pick "
          "either the term or the result, those that pick the result need constant "
          "extents, and nothing else may use the result.");
    }
  }

  /// Whether this thread is one of those of the innermost loops along `axes`.
  Expr InsideLoops(Axes axes) const {
    Expr inside = BoolConst(true);
    for (size_t axis = 0; axis < 3; ++axis) {
      const Expr& extent = extents_[axis];
      if (!axes[axis] || !extent.defined() || IsInt(extent, grid_.ThreadsAlong(axis))) continue;
      const Var& index = grid_.threads[axis].index;
      inside = inside && (IsInt(extent, 1) ? Equal(index, 0) : index < extent);
    }
    return inside;
  }

  Expr GuardOfStore(const Stmt& store, const Buffer& buffer) const {
    const Axes differing = control_ | divergence_.OfOperands(store) | divergence_.Of(buffer);
    Expr guard = InsideLoops(differing);
    if (buffer->scope == Scope::kLocal) return guard;
    for (size_t axis = 0; axis < 3; ++axis) {
      const bool is_done_once = !differing[axis] || !extents_[axis].defined();
      if (is_done_once && grid_.ThreadAxes()[axis]) {
        guard = guard && Equal(grid_.threads[axis].index, 0);
      }
    }
    return guard;
  }

  /// Threads beyond a loop's extent evaluate what encloses the guards, but must load nothing.
  Expr Protected(const Expr& expr) const {
    if (!arith::ReadsMemory(expr)) return expr;
    return IfThenElse(InsideLoops(control_ | divergence_.Of(expr)), expr, Const(expr.dtype(), 0));
  }

  const Grid& grid_;
  const target::GpuFacts& gpu_;
  Divergence divergence_;
  Axes control_;                 ///< Along which threads may differ in getting here.
  std::array<Expr, 3> extents_;  ///< Of the innermost loop along each axis, if there is one.
  std::vector<const For*> thread_loops_;
};

void CheckNesting(const Stmt& stmt, const Divergence& divergence, Axes open, Axes control) {
  const auto* loop = stmt.As<For>();
  if (loop && IsThreadLoop(loop->kind)) {
    const size_t axis = AxisOf(loop->kind);
    if (open[axis]) {
      Axes inputs = control;
      for (const Var& var : FreeVars(stmt)) inputs |= divergence.Of(var);
      ir::IdentitySet<Buffer> own;
      VisitStmts(stmt, [&](const Stmt& part) {
        if (const auto* allocate = part.As<Allocate>()) own.insert(allocate->buffer);
      });
      for (const Buffer& buffer : BuffersTouchedBy(stmt)) {
        if (!own.contains(buffer)) inputs |= divergence.Of(buffer);
      }
      if (inputs[axis]) {
        throw Unsupported("the loop ", loop->var, " is bound to ", ThreadName(loop->kind),
                          " inside another such loop, so it must be the same in every iteration of "
                          "that one, but it depends on the outer loop or on a local buffer.");
      }
    }
    open.set(axis);
  }
  control |= divergence.OfControl(stmt);
  ForEachChild(
      stmt, [&](const Stmt& child) { CheckNesting(child, divergence, open, control); },
      [](const Expr&) {});
}

}  // namespace

Grid MapThreads(Grid grid, const target::GpuFacts& gpu) {
  grid.body = ThreadMapper(grid, gpu).Map(grid.body).Applied();
  return grid;
}

void CheckNestedThreadLoops(const Grid& grid) { CheckNesting(grid.body, Divergence(grid), {}, {}); }

}  // namespace tvm::lower
