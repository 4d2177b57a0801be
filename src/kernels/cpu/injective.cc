#include "kernels/cpu/injective.h"

#include <algorithm>

#include "kernels/cpu/interleave.h"
#include "kernels/cpu/loops.h"
#include "kernels/estimate.h"
#include "kernels/merge_axes.h"
#include "kernels/split_axes.h"
#include "schedule/schedule.h"
#include "tir/op.h"

namespace tvm::kernels::cpu {

using tir::Expr;

namespace {

/// A longer innermost loop is cut into runs of this many vectors, which threads can share.
constexpr int64_t kVectorsPerRun = 128;

/// The axes in the order of the output's storage, with the innermost ones merged for as long as
/// every access is linear across them, so that short rows still fill vectors.
std::vector<te::Axis> MergeInnermost(Expr& value, Expr& destination, std::vector<te::Axis> axes) {
  axes = InMemoryOrder(axes, destination);
  while (axes.size() >= 2) {
    auto merged = MergePair(axes[axes.size() - 2], axes.back(), {&value, &destination});
    if (!merged) break;
    axes.pop_back();
    axes.back() = *merged;
  }
  return axes;
}

void ScheduleNest(tir::PrimFunc& func, const schedule::BlockRef& block, std::vector<Expr> extents,
                  int lanes, bool gathers, int64_t instructions, const target::CpuFacts& cpu) {
  std::vector<schedule::LoopRef> loops = schedule::GetLoops(func, block);
  schedule::LoopRef innermost = loops.back();
  Expr length = extents.back();
  loops.pop_back();
  extents.pop_back();
  int64_t run = kVectorsPerRun * lanes;
  // A row that ends within a run does the rest of it under masks, and a masked gather is slow.
  bool keeps_rows_whole = gathers && !tir::AsInt(length) && !loops.empty();
  if (tir::AsInt(length).value_or(run + 1) > run && !keeps_rows_whole) {
    std::vector<schedule::LoopRef> parts =
        schedule::Split(func, innermost, {std::nullopt, Expr(run)});
    loops.push_back(parts[0]);
    extents.push_back(tir::CeilDiv(length, run));
    innermost = parts[1];
  }
  if (tir::AsInt(length).value_or(lanes + 1) > lanes) {
    innermost = schedule::Split(func, innermost, {std::nullopt, Expr(lanes)})[1];
  }
  schedule::Vectorize(func, innermost);

  int64_t vectors = std::min(Estimate(length), run) / lanes + 1;
  loops.resize(ParallelDepth(extents, vectors * instructions, cpu));
  if (!loops.empty())
    schedule::Parallel(func, loops.size() == 1 ? loops[0] : schedule::Fuse(func, loops));
}

tir::Stmt Scheduled(const Computation& computation, const std::vector<te::Axis>& axes,
                    const Expr& value, const Expr& destination, const target::CpuFacts& cpu) {
  // The schedule sees a dense result in loop order, and the stores are redirected afterwards.
  te::Stage stage{tir::Buffer("result", value.dtype(), ExtentsOf(axes)), {}, value};
  for (const te::Axis& axis : axes) stage.axes.push_back(axis.var);
  te::Definition definition{{}, {stage}, {stage.output}};
  for (const Input& input : computation.inputs) definition.inputs.push_back(input.buffer);
  tir::PrimFunc func = te::CreatePrimFunc(definition);
  if (!axes.empty()) {
    int lanes = LanesOf(value.dtype(), cpu);
    // A vector that is not contiguous is read one element at a time.
    int64_t instructions =
        EstimateInstructions(value) + (LargestStride(value, axes.back().var) > 1 ? lanes : 1);
    bool gathers = !ReadsEvenly(value, axes.back().var);
    ScheduleNest(func, stage.output->name, ExtentsOf(axes), lanes, gathers, instructions + 1, cpu);
  }

  return tir::RewriteStmts(func->body, [&](const tir::Stmt& stmt) -> tir::Stmt {
    const auto* store = stmt.As<tir::Store>();
    if (store == nullptr) return stmt;
    return tir::Store{
        {},
        computation.output,
        tir::Substitute(destination.As<tir::Load>()->indices, AxesAt(axes, store->indices)),
        store->value};
  });
}

/// The kernel without a division in its innermost loop, if it has one and does better without.
std::optional<tir::Stmt> Undivided(const Computation& computation,
                                   const std::vector<te::Axis>& axes, Expr value, Expr destination,
                                   const target::CpuFacts& cpu) {
  const auto split = axes.empty() ? std::nullopt : SplitLastAxis(axes, {&value, &destination});
  if (!split) return std::nullopt;
  if (auto interleaved = Interleave(*split, value, destination, cpu)) return interleaved;
  if (Estimate(split->back().extent) < LanesOf(value.dtype(), cpu)) return std::nullopt;
  return Scheduled(computation, *split, value, destination, cpu);
}

}  // namespace

Draft Injective(const Computation& computation, const target::CpuFacts& cpu) {
  Expr value = computation.result().value;
  Expr destination = computation.output(computation.output_indices);
  const std::vector<te::Axis> axes =
      MergeInnermost(value, destination, SpatialAxes(computation.result()));
  std::optional<tir::Stmt> body = Undivided(computation, axes, value, destination, cpu);
  if (!body) body = Interleave(axes, value, destination, cpu);
  return {"injective", body ? *body : Scheduled(computation, axes, value, destination, cpu)};
}

}  // namespace tvm::kernels::cpu
