#include "kernels/merge_axes.h"

#include <algorithm>

#include "kernels/computation.h"
#include "tir/op.h"

namespace tvm::kernels {

using tir::Expr;

namespace {

/// Whether every load in `expr` steps along `outer` as it would past the end of `inner`.
bool Continues(const Expr& expr, const te::Axis& outer, const te::Axis& inner) {
  arith::Analyzer analyzer;
  std::vector<const tir::Load*> accesses = LoadsOf(expr);
  return std::all_of(accesses.begin(), accesses.end(), [&](const tir::Load* access) {
    Expr position = tir::Flatten(access->indices, access->buffer->shape);
    std::optional<Expr> outer_stride = analyzer.StrideOf(position, outer.var);
    std::optional<Expr> inner_stride = analyzer.StrideOf(position, inner.var);
    return outer_stride && inner_stride &&
           analyzer.CanProveEqual(*outer_stride, *inner_stride * inner.extent);
  });
}

/// Whether `value` uses `var` other than in the indices of loads.
bool ComputesWith(const Expr& value, const tir::Var& var) {
  Expr arithmetic = tir::RewriteExprs(value, [](const Expr& expr) -> Expr {
    return expr.As<tir::Load>() != nullptr ? tir::Var("element", expr.dtype()) : expr;
  });
  return tir::Uses(arithmetic, var);
}

}  // namespace

std::optional<te::Axis> MergePair(const te::Axis& outer, const te::Axis& inner,
                                  const std::vector<Expr*>& exprs) {
  for (const Expr* expr : exprs) {
    if (ComputesWith(*expr, outer.var) || ComputesWith(*expr, inner.var) ||
        !Continues(*expr, outer, inner))
      return std::nullopt;
  }
  te::Axis merged{tir::Var("i"), arith::Simplify(outer.extent * inner.extent)};
  for (Expr* expr : exprs)
    *expr = tir::Substitute(*expr, {{outer.var, 0}, {inner.var, merged.var}});
  return merged;
}

std::vector<te::Axis> MergeAxes(const std::vector<te::Axis>& axes,
                                const std::vector<Expr*>& exprs) {
  std::vector<te::Axis> merged;
  for (const te::Axis& axis : axes) {
    if (auto both = merged.empty() ? std::nullopt : MergePair(merged.back(), axis, exprs)) {
      merged.back() = *both;
    } else {
      merged.push_back(axis);
    }
  }
  return merged;
}

}  // namespace tvm::kernels
