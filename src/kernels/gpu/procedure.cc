#include "kernels/gpu/procedure.h"

#include <algorithm>

#include "kernels/estimate.h"
#include "kernels/gpu/grid.h"
#include "kernels/gpu/space.h"
#include "tir/op.h"

namespace tvm::kernels::gpu {

using tir::Expr;
using tir::Stmt;

namespace {

/// One thread takes about as long over this many steps as a few launches do.
constexpr int64_t kMostUnnoticedSteps = 256;
/// What a search or a sift through a heap takes.
constexpr int64_t kTypicalTrips = 8;
/// With fewer threads than this for each multiprocessor, the GPU is mostly idle.
constexpr int64_t kFewestThreadsPerUnit = 32;

/// Loops whose iterations are independent, and what each does.
struct IndependentLoops {
  Stmt outermost;
  Space space;
  Stmt body;
};

/// Whether `store` reads nothing that it writes, and has an index that follows each axis alone.
bool StoresApart(const tir::Store& store, const std::vector<te::Axis>& axes) {
  for (const tir::Load* load : LoadsOf(store.value)) {
    if (load->buffer.same_as(store.buffer)) return false;
  }
  return std::all_of(axes.begin(), axes.end(), [&](const te::Axis& axis) {
    return std::any_of(store.indices.begin(), store.indices.end(), [&](const Expr& index) {
      return LoadsOf(index).empty() && AxesUsedBy(arith::Simplify(index - axis.var), axes).empty();
    });
  });
}

std::optional<IndependentLoops> AsIndependentLoops(const Stmt& stmt) {
  IndependentLoops loops{stmt, {}, stmt};
  std::vector<te::Axis>& axes = loops.space.axes;
  while (const auto* loop = loops.body.As<tir::For>()) {
    if (!tir::IsInt(loop->min, 0) || !AxesUsedBy(loop->extent, axes).empty()) break;
    axes.push_back({loop->var, loop->extent});
    loops.body = Stmt(loop->body);
    if (axes.size() == 1 && stmt.As<tir::For>()->kind == tir::ForKind::kParallel) return loops;
  }
  const auto* store = loops.body.As<tir::Store>();
  return store != nullptr && StoresApart(*store, axes) ? std::optional(loops) : std::nullopt;
}

/// Looks through what every thread can repeat: bindings, branches and checks.
std::optional<IndependentLoops> FindIndependentLoops(const Stmt& stmt) {
  if (const auto* bind = stmt.As<tir::Bind>()) return FindIndependentLoops(bind->body);
  if (const auto* branch = stmt.As<tir::If>(); branch && !branch->else_case.defined())
    return FindIndependentLoops(branch->then_case);
  if (const auto* sequence = stmt.As<tir::Sequence>(); sequence && !sequence->stmts.empty()) {
    auto checks = [](const Stmt& part) { return part.As<tir::Assert>() != nullptr; };
    if (std::all_of(sequence->stmts.begin(), sequence->stmts.end() - 1, checks))
      return FindIndependentLoops(sequence->stmts.back());
  }
  return AsIndependentLoops(stmt);
}

/// About how many times the innermost statements may run.
int64_t EstimateSteps(const Stmt& stmt) {
  int64_t steps = 1;
  tir::ForEachChild(
      stmt, [&](const Stmt& child) { steps = std::max(steps, EstimateSteps(child)); },
      [](const Expr&) {});
  if (stmt.As<tir::While>() != nullptr) return EstimateVolume({kTypicalTrips, steps});
  const auto* loop = stmt.As<tir::For>();
  if (loop == nullptr) return steps;
  // A symbolic length counts as a long one, unless it cannot be.
  const int64_t longest =
      std::min(arith::Analyzer().BoundsOf(loop->extent).max, tir::Var::kMaxSize);
  return EstimateVolume({longest, steps});
}

}  // namespace

Draft Procedure(const Stmt& body, const target::GpuFacts& gpu) {
  IndependentLoops loops = FindIndependentLoops(body).value_or(IndependentLoops{body, {}, body});
  Expr items = loops.space.items();
  tir::Builder code;
  // The checks are made even if there is nothing else to do.
  ForEachItem(code, tir::Max(items, 1), gpu, [&](const Expr& item) {
    tir::Builder iteration;
    iteration.If(item < items, [&] {
      iteration.Append(tir::Substitute(loops.body, loops.space.Locate(iteration, item)(0)));
    });
    code.Append(tir::RewriteStmts(body, [&](const Stmt& stmt) {
      return stmt.same_as(loops.outermost) ? iteration.Finish() : stmt;
    }));
  });
  Draft draft{"procedure", code.Finish()};
  int64_t threads = Estimate(items);
  if (EstimateSteps(loops.body) > kMostUnnoticedSteps &&
      threads < kFewestThreadsPerUnit * gpu.limits.compute_units) {
    draft.slow_path = threads == 1 ? "its steps run one after another, in a single thread"
                                   : "its steps run one after another, in few threads";
  }
  return draft;
}

}  // namespace tvm::kernels::gpu
