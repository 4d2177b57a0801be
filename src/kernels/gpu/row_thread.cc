#include "kernels/gpu/row_thread.h"

#include "kernels/gpu/grid.h"
#include "tir/op.h"

namespace tvm::kernels::gpu {

using tir::Expr;

namespace {

/// A 3x3 window is unrolled whole.
constexpr int64_t kMostUnrolledSteps = 9;
/// Terms that are added one after another lose more digits as the total grows, and a GPU may have
/// no float64. So a long sum is made of runs of this many terms, and of runs of those runs.
constexpr int64_t kLongestRun = 256;
constexpr int64_t kLongestRunOfRuns = kLongestRun * kLongestRun;

/// One step of a reduction.
Expr Combine(tir::BinaryOp reducer, const Expr& total, const Expr& term) {
  const auto* product = term.As<tir::Binary>();
  if (reducer == tir::BinaryOp::kAdd && product != nullptr && product->op == tir::BinaryOp::kMul)
    return tir::MulAdd(product->a, product->b, total);
  return tir::MakeBinary(reducer, total, term);
}

/// How many steps the outermost runs of a reduction take: 1 if it needs no runs.
int64_t OutermostRun(const Reduction& reduction, const Expr& steps) {
  if (reduction.reducer != tir::BinaryOp::kAdd || !reduction.term.dtype().is_floating()) return 1;
  int64_t most = arith::Analyzer().BoundsOf(steps).max;
  return most > kLongestRunOfRuns ? kLongestRunOfRuns : most > kLongestRun ? kLongestRun : 1;
}

}  // namespace

RowThread::RowThread(tir::Builder& code, const RowConfig& config, const Expr& row_item)
    : code_(code), config_(config), row_(config.rows.Locate(code, row_item)) {}

tir::Buffer RowThread::Reduce(const Reduction& reduction, const Member& member) {
  Space space = SpaceOf(reduction.axes, {reduction.term});
  Expr steps = tir::CeilDiv(space.items(), member.count);
  tir::Buffer totals =
      ReduceSteps(reduction, space, member, 0, steps, OutermostRun(reduction, steps));
  for (int half = space.lanes / 2; half >= 1; half /= 2) {
    code_.Unrolled("lane", half, [&](const Expr& lane) {
      code_.Store(totals, {lane},
                  tir::MakeBinary(reduction.reducer, totals({lane}), totals({lane + half})));
    });
  }
  return totals;
}

void RowThread::SetTotal(const tir::Var& total, const tir::Buffer& values) {
  totals_.emplace_back(total, values);
}

void RowThread::StoreResults(const RowSweeps& sweeps, const Member& member) {
  Space space = SpaceOf(sweeps.axes, {sweeps.value, sweeps.destination});
  Sweep(space, member, 0, tir::CeilDiv(space.items(), member.count),
        [&](const Expr&, const tir::VarMap& point) {
          StoreAt(code_, sweeps.destination, sweeps.value, point);
        });
}

Space RowThread::SpaceOf(const std::vector<te::Axis>& axes, const std::vector<Expr>& exprs) const {
  return config_.runs_along ? InVectors(axes, exprs) : Space{axes};
}

void RowThread::Sweep(const Space& space, const Member& member, const Expr& first,
                      const Expr& steps, const LaneBody& body) {
  bool unrolls = tir::AsInt(steps).value_or(INT64_MAX) <= kMostUnrolledSteps;
  tir::ForKind kind = unrolls ? tir::ForKind::kUnrolled : tir::ForKind::kSerial;
  code_.Loop(kind, "step", steps, [&](const Expr& step) {
    Expr item = code_.Bind("item", (first + step) * member.count + member.index);
    IfInside(code_, item, space.items(), member.count, [&] {
      Space::Point along = space.Locate(code_, item);
      // The lanes lie either along the row or across rows, so one of these factors is 1.
      code_.Vectorized("lane", space.lanes * config_.rows.lanes, [&](const Expr& lane) {
        Expr row_lane = config_.rows.lanes > 1 ? lane : 0;
        tir::VarMap point = row_(row_lane);
        point.merge(along(lane));
        for (const auto& [total, values] : totals_) point[total] = values({row_lane});
        body(lane, point);
      });
    });
  });
}

tir::Buffer RowThread::ReduceSteps(const Reduction& reduction, const Space& space,
                                   const Member& member, const Expr& first, const Expr& steps,
                                   int64_t run) {
  int lanes = space.lanes * config_.rows.lanes;
  tir::Buffer totals = code_.Allocate("totals", reduction.total.dtype(), {lanes});
  code_.Unrolled("lane", lanes, [&](const Expr& lane) {
    code_.Store(totals, {lane}, te::IdentityOf(reduction.reducer, totals->dtype));
  });
  auto add = [&](const Expr& lane, const Expr& term) {
    code_.Store(totals, {lane}, Combine(reduction.reducer, totals({lane}), term));
  };
  if (run == 1) {
    Sweep(space, member, first, steps, [&](const Expr& lane, const tir::VarMap& point) {
      add(lane, tir::Substitute(reduction.term, point));
    });
    return totals;
  }
  code_.Serial("run", tir::CeilDiv(steps, run), [&](const Expr& number) {
    Expr length = tir::IsInt(steps % run, 0)
                      ? Expr(run)
                      : code_.Bind("length", tir::Min(steps - number * run, run));
    tir::Buffer part =
        ReduceSteps(reduction, space, member, first + number * run, length, run / kLongestRun);
    code_.Unrolled("lane", lanes, [&](const Expr& lane) { add(lane, part({lane})); });
  });
  return totals;
}

}  // namespace tvm::kernels::gpu
