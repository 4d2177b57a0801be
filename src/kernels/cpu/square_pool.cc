#include "kernels/cpu/square_pool.h"

#include <algorithm>

#include "kernels/cpu/links.h"
#include "kernels/row_program.h"
#include "tir/op.h"

namespace tvm::kernels::cpu {

using tir::Expr;

namespace {

Expr WithLoadsAs(const Expr& expr, const tir::Buffer& buffer, const tir::Var& var) {
  return tir::RewriteExprs(expr, [&](const Expr& part) -> Expr {
    const auto* load = part.As<tir::Load>();
    return load != nullptr && load->buffer.same_as(buffer) ? var : part;
  });
}

}  // namespace

std::optional<SquarePool> MatchSquarePool(const Computation& link, const te::Stage& images,
                                          const std::array<te::Axis, 2>& positions) {
  constexpr int kSide = SquarePool::kSide;
  const RowProgram program = AsRowProgram(link);
  const te::Stage &window = program.stages[0], &epilogue = program.stages[1];
  const tir::Load* load = OnlyLoadOf(window.value, images.output);
  if (load == nullptr || !window.axes.empty() || !epilogue.axes.empty() ||
      window.reduction_axes.size() != 2)
    return std::nullopt;

  SquarePool pool{{}, *window.reducer, tir::Var("pixel", load->dtype)};
  pool.term = WithLoadsAs(window.value, images.output, pool.pixel);
  if (!AxesUsedBy(pool.term, program.rows).empty() ||
      !AxesUsedBy(pool.term, window.reduction_axes).empty())
    return std::nullopt;

  tir::VarMap rows;
  std::vector<te::Axis> taps = window.reduction_axes;
  for (size_t dim = 0; dim < load->indices.size(); ++dim) {
    const Expr &index = load->indices[dim], &extent = images.output->shape[dim];
    if (tir::IsInt(extent, 1)) continue;
    const std::vector<te::Axis> used = AxesUsedBy(index, program.rows);
    if (used.size() != 1) return std::nullopt;
    const te::Axis& row = used[0];
    const auto position = std::ranges::find_if(
        positions, [&](const te::Axis& axis) { return axis.var.same_as(images.axes[dim]); });
    if (position == positions.end()) {
      if (!index.same_as(row.var) || !arith::CanProveEqual(row.extent, extent)) return std::nullopt;
      rows[row.var] = images.axes[dim];
      continue;
    }
    const auto taken = std::erase_if(taps, [&](const te::Axis& tap) {
      return tir::IsInt(tap.extent, kSide) &&
             arith::CanProveEqual(index, row.var * kSide + tap.var);
    });
    if (taken != 1) return std::nullopt;
    pool.squares[position - positions.begin()] = row.extent;
    rows[row.var] = images.axes[dim] / kSide;
  }
  const auto dimensions = std::ranges::count_if(
      images.output->shape, [](const Expr& extent) { return !tir::IsInt(extent, 1); });
  if (!taps.empty() || rows.size() != program.rows.size() || std::ssize(rows) != dimensions)
    return std::nullopt;

  pool.total = tir::Var("total", window.output->dtype);
  pool.result = tir::Substitute(WithLoadsAs(epilogue.value, window.output, pool.total), rows);
  pool.output_indices = tir::Substitute(program.output_indices, rows);
  return pool;
}

}  // namespace tvm::kernels::cpu
