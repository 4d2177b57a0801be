#include "kernels/gpu/row_sweeps.h"

#include "kernels/estimate.h"
#include "kernels/merge_axes.h"

namespace tvm::kernels::gpu {

using tir::Expr;

std::optional<RowSweeps> AsRowSweeps(const RowProgram& program) {
  RowSweeps sweeps;
  ir::IdentityMap<tir::Buffer, Expr> totals;
  for (const te::Stage& stage : program.stages) {
    Expr value = tir::RewriteExprs(stage.value, [&](const Expr& expr) {
      const auto* load = expr.As<tir::Load>();
      return load != nullptr && totals.contains(load->buffer) ? totals.at(load->buffer) : expr;
    });
    if (!stage.reducer) {
      sweeps.value = value;
      continue;
    }
    if (!stage.axes.empty()) return std::nullopt;
    tir::Var total(stage.output->name, stage.output->dtype);
    totals[stage.output] = total;
    sweeps.reductions.push_back(
        {total, *stage.reducer, InMemoryOrder(stage.reduction_axes, value), value});
  }
  sweeps.rows = InMemoryOrder(program.rows, sweeps.reductions.front().term);
  sweeps.destination = program.output(program.output_indices);
  sweeps.axes = InMemoryOrder(SpatialAxes(program.stages.back()), sweeps.destination);
  return WithMergedAxes(sweeps);
}

RowSweeps WithMergedAxes(RowSweeps sweeps) {
  std::vector<Expr*> exprs{&sweeps.value, &sweeps.destination};
  sweeps.axes = MergeAxes(sweeps.axes, exprs);
  for (Reduction& reduction : sweeps.reductions) {
    reduction.axes = MergeAxes(reduction.axes, {&reduction.term});
    exprs.push_back(&reduction.term);
  }
  sweeps.rows = MergeAxes(sweeps.rows, exprs);
  return sweeps;
}

}  // namespace tvm::kernels::gpu
