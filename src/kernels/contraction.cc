#include "kernels/contraction.h"

#include <algorithm>
#include <tuple>

#include "kernels/estimate.h"
#include "tir/op.h"

namespace tvm::kernels {

using tir::Expr;

namespace {

/// Packing reads and writes an operand once, which a few rows do not repay.
constexpr int64_t kFewestRowsToRepayPacking = 3;

/// The last stage's value with `total` for the sum, if it reads the sum only at its own indices.
std::optional<Expr> EpilogueOf(const te::Stage& sum, const te::Stage& last, const tir::Var& total) {
  if (sum.axes.size() != last.axes.size()) return std::nullopt;
  for (size_t i = 0; i < sum.axes.size(); ++i) {
    if (!arith::CanProveEqual(sum.output->shape[i], last.output->shape[i])) return std::nullopt;
  }
  bool in_place = true;
  Expr epilogue = tir::RewriteExprs(last.value, [&](const Expr& expr) -> Expr {
    const auto* load = expr.As<tir::Load>();
    if (load == nullptr || !load->buffer.same_as(sum.output)) return expr;
    for (size_t i = 0; i < last.axes.size(); ++i) {
      in_place &= load->indices[i].same_as(last.axes[i]) || tir::IsInt(last.output->shape[i], 1);
    }
    return total;
  });
  return in_place ? std::optional(epilogue) : std::nullopt;
}

/// `size`, if `expr` uses `axis` only as `axis / size`, and that divides its extent.
std::optional<int64_t> GroupSize(const Expr& expr, const te::Axis& axis) {
  std::optional<int64_t> size;
  Expr rest = tir::RewriteExprs(expr, [&](const Expr& part) -> Expr {
    const auto* division = part.As<tir::Binary>();
    if (division == nullptr || division->op != tir::BinaryOp::kFloorDiv ||
        !division->a.same_as(axis.var))
      return part;
    if (!size) size = tir::AsInt(division->b);
    return size && tir::IsInt(division->b, *size) ? Expr(0) : part;
  });
  std::optional<int64_t> extent = tir::AsInt(axis.extent);
  if (!size || !extent || *size <= 1 || *extent % *size != 0 || tir::Uses(rest, axis.var))
    return std::nullopt;
  return size;
}

/// Splits an axis of which `left` sees only the group into the group and the member.
void SplitGroups(Contraction& contraction, std::vector<te::Axis>& axes) {
  for (size_t i = 0; i < axes.size(); ++i) {
    std::optional<int64_t> size = GroupSize(contraction.left, axes[i]);
    if (!size) continue;
    te::Axis group{tir::Var("group"), axes[i].extent / *size};
    te::Axis member{tir::Var("member"), *size};
    tir::VarMap split{{axes[i].var, group.var * *size + member.var}};
    axes[i] = group;
    axes.insert(axes.begin() + static_cast<std::ptrdiff_t>(++i), member);

    arith::Analyzer analyzer;
    BindAxes(analyzer, axes);
    BindAxes(analyzer, contraction.reduction);
    for (Expr* expr : {&contraction.left, &contraction.right, &contraction.result}) {
      *expr = SimplifyIndices(tir::Substitute(*expr, split), analyzer);
    }
    contraction.output_indices = tir::Substitute(contraction.output_indices, split);
  }
}

/// Sorts `axes` into batch, rows and column. Fails if no axis belongs to `right` alone.
bool AssignAxes(Contraction& contraction, std::vector<te::Axis> axes) {
  SplitGroups(contraction, axes);
  auto column = std::find_if(axes.rbegin(), axes.rend(), [&](const te::Axis& axis) {
    return tir::Uses(contraction.right, axis.var) && !tir::Uses(contraction.left, axis.var);
  });
  if (column == axes.rend()) return false;
  contraction.column = *column;
  for (const te::Axis& axis : axes) {
    if (axis.var.same_as(column->var)) continue;
    (tir::Uses(contraction.right, axis.var) ? contraction.batch : contraction.rows).push_back(axis);
  }
  return true;
}

}  // namespace

std::optional<Factors> AsSumOfProducts(const te::Stage& stage) {
  const auto* product = stage.value.As<tir::Binary>();
  if (stage.reducer != tir::BinaryOp::kAdd || product == nullptr ||
      product->op != tir::BinaryOp::kMul)
    return std::nullopt;
  return Factors{product->a, product->b};
}

bool SlidesWindow(const tir::Load& load, const te::Stage& stage) {
  return std::any_of(load.indices.begin(), load.indices.end(), [&](const Expr& index) {
    return !AxesUsedBy(index, SpatialAxes(stage)).empty() &&
           !AxesUsedBy(index, stage.reduction_axes).empty();
  });
}

std::optional<Contraction> MatchContraction(const Computation& computation) {
  if (computation.stages.size() != 2) return std::nullopt;
  const te::Stage& last = computation.result();
  te::Stage sum = computation.stages[0];
  Contraction base;
  base.total = tir::Var("total", sum.output->dtype);
  std::optional<Expr> epilogue = EpilogueOf(sum, last, base.total);
  if (!epilogue) return std::nullopt;
  sum.value = te::ValueAt(sum, {last.axes.begin(), last.axes.end()});
  std::optional<Factors> factors = AsSumOfProducts(sum);
  if (!factors) return std::nullopt;
  base.result = *epilogue;
  base.reduction = sum.reduction_axes;
  base.output_indices = computation.output_indices;

  // The second factor is the weight by custom, unless only the first is a constant.
  if (computation.ReadsOnlyConstants(factors->a) && !computation.ReadsOnlyConstants(factors->b)) {
    std::swap(factors->a, factors->b);
  }
  std::tie(base.left, base.right) = std::tie(factors->a, factors->b);
  if (!AssignAxes(base, SpatialAxes(last))) return std::nullopt;
  bool repays_packing = computation.ReadsOnlyConstants(base.right) ||
                        EstimateVolume(ExtentsOf(base.rows)) >= kFewestRowsToRepayPacking;
  return repays_packing ? std::optional(base) : std::nullopt;
}

}  // namespace tvm::kernels
