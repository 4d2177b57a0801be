#include "kernels/split_axes.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "tir/op.h"

namespace tvm::kernels {

using tir::Expr;

namespace {

/// After how many steps of `axis` a division in `expr` starts over, for those that divide its
/// extent.
std::set<int64_t> Periods(const Expr& expr, const te::Axis& axis) {
  std::set<int64_t> periods;
  arith::Analyzer analyzer;
  tir::VisitExprs(expr, [&](const Expr& part) {
    const auto* division = part.As<tir::Binary>();
    if (division == nullptr || division->dtype != tir::kIndexType || !tir::AsInt(division->b) ||
        (division->op != tir::BinaryOp::kFloorDiv && division->op != tir::BinaryOp::kFloorMod))
      return;
    const int64_t divisor = *tir::AsInt(division->b);
    const std::optional<Expr> stride = analyzer.StrideOf(division->a, axis.var);
    if (divisor <= 1 || !stride || !tir::AsInt(*stride)) return;
    const int64_t period = divisor / std::gcd(divisor, *tir::AsInt(*stride));
    if (period > 1 && analyzer.CanProveEqual(axis.extent % period, 0)) periods.insert(period);
  });
  return periods;
}

}  // namespace

bool ReadsEvenly(const Expr& expr, const tir::Var& var) {
  arith::Analyzer analyzer;
  for (const tir::Load* load : LoadsOf(expr)) {
    for (const Expr& index : load->indices)
      if (!analyzer.StrideOf(index, var)) return false;
  }
  return true;
}

std::optional<std::vector<te::Axis>> SplitLastAxis(const std::vector<te::Axis>& axes,
                                                   const std::vector<Expr*>& exprs) {
  const te::Axis& whole = axes.back();
  std::set<int64_t> periods;
  for (const Expr* expr : exprs) {
    if (!ReadsEvenly(*expr, whole.var)) periods.merge(Periods(*expr, whole));
  }
  for (auto period = periods.rbegin(); period != periods.rend(); ++period) {
    const te::Axis outer{tir::Var("outer"), arith::Simplify(whole.extent / *period)};
    const te::Axis inner{tir::Var("inner"), *period};
    std::vector<te::Axis> split(axes.begin(), axes.end() - 1);
    split.insert(split.end(), {outer, inner});
    arith::Analyzer analyzer;
    BindAxes(analyzer, split);
    std::vector<Expr> rewritten;
    for (const Expr* expr : exprs) {
      rewritten.push_back(SimplifyIndices(
          tir::Substitute(*expr, {{whole.var, outer.var * *period + inner.var}}), analyzer));
    }
    auto is_even = [&](const Expr& expr) { return ReadsEvenly(expr, inner.var); };
    if (!std::all_of(rewritten.begin(), rewritten.end(), is_even)) continue;
    for (size_t i = 0; i < exprs.size(); ++i) *exprs[i] = rewritten[i];
    return split;
  }
  return std::nullopt;
}

Contraction WithColumnsAsStored(Contraction contraction) {
  const te::Axis& column = contraction.column;
  if (!tir::AsInt(column.extent)) return contraction;
  const Expr position = contraction.output_indices.back();
  auto lies_after_first = [&](int64_t other) {
    return arith::CanProveEqual(tir::Substitute(position, {{column.var, other}}),
                                tir::Substitute(position, {{column.var, 0}}) + 1);
  };
  const std::set<int64_t> periods = Periods(position, column);
  auto places = std::find_if(periods.begin(), periods.end(), lies_after_first);
  if (places == periods.end() || lies_after_first(1)) return contraction;

  const Expr per_place = column.extent / *places;
  const tir::VarMap dealt{{column.var, column.var % per_place * *places + column.var / per_place}};
  arith::Analyzer analyzer;
  for (const auto& axes : {contraction.batch, contraction.rows, contraction.reduction, {column}})
    BindAxes(analyzer, axes);
  for (Expr* expr : {&contraction.right, &contraction.result})
    *expr = SimplifyIndices(tir::Substitute(*expr, dealt), analyzer);
  for (Expr& index : contraction.output_indices)
    index = analyzer.Simplify(tir::Substitute(index, dealt));
  return contraction;
}

}  // namespace tvm::kernels
