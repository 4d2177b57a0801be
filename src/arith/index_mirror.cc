#include "arith/index_mirror.h"

#include <algorithm>

#include "arith/bounds.h"
#include "tir/op.h"

namespace tvm::arith {
namespace {

using namespace tir;

constexpr DataType kNarrow = DataType::Int(32);

/// Whether the node means the same when its integer operands are wider.
bool FollowsOperands(const Expr& expr) {
  if (const auto* binary = expr.As<Binary>()) return binary->op != BinaryOp::kShiftLeft;
  return expr.As<Select>() || expr.As<Load>() || expr.As<Cast>() ||
         AsCallOf(expr, Intrinsic::kIfThenElse);
}

}  // namespace

void IndexMirror::DeclareSize(const Expr& extent) {
  if (extent.As<Variable>() && !widened_.contains(extent))
    Mirror(Var::From(extent), 0, Var::kMaxSize);
}

Expr IndexMirror::Mirror(const Var& var, int64_t min, int64_t max) {
  saw_int64_ |= var.dtype() == kIndexType;
  const Bounds type = BoundsOfType(var.dtype());
  const Var wide = Var::Size(var->name, std::max({min, var->min, type.min}),
                             std::min({max, var->max, type.max}));
  originals_[wide] = var;
  return widened_[var] = wide;
}

Expr IndexMirror::Widen(const Expr& expr) {
  if (const auto found = widened_.find(expr); found != widened_.end()) return found->second;
  saw_int64_ |= expr.dtype() == kIndexType;
  if (expr.As<Variable>() && expr.dtype() == kNarrow)
    return Mirror(Var::From(expr), kNoMin, kNoMax);
  const bool follows = FollowsOperands(expr);
  const Expr node = expr.As<Let>() ? expr : MapChildren(expr, [&](const Expr& child) {
    return follows ? Widen(child) : CastTo(child.dtype(), Widen(child));
  });
  return widened_[expr] = node.dtype() == kNarrow ? CastTo(kIndexType, node) : node;
}

Expr IndexMirror::Restore(const Expr& wide) const {
  VarMap values;
  for (const auto& [mirror, original] : originals_) values[mirror] = CastTo(kIndexType, original);
  return Substitute(wide, values);
}

Expr IndexMirror::Narrow(const Expr& wide) const {
  bool fits = !saw_int64_;
  VisitExprs(wide, [&](const Expr& expr) {
    const int64_t value = expr.dtype() == kIndexType ? AsInt(expr).value_or(0) : 0;
    fits = fits && BoundsOfType(kNarrow).Contains({value, value});
  });
  if (!fits) return Restore(wide);
  return RewriteExprs(wide, [&](const Expr& expr) {
    if (expr.dtype() != kIndexType) return expr;
    if (const auto* cast = expr.As<Cast>()) return CastTo(kNarrow, cast->value);
    const auto original = originals_.find(Var::From(expr));
    return original != originals_.end() ? original->second : CastTo(kNarrow, expr);
  });
}

}  // namespace tvm::arith
