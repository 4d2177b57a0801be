#include "kernels/gpu/space.h"

#include <algorithm>

#include "kernels/computation.h"
#include "runtime/gpu/limits.h"
#include "tir/op.h"

namespace tvm::kernels::gpu {

using tir::Expr;

namespace {

/// Lanes are computed one after another, so more would only lengthen the code.
constexpr int kMostLanes = 8;

std::vector<Expr> ItemExtents(const Space& space) {
  std::vector<Expr> extents = ExtentsOf(space.axes);
  if (space.lanes > 1) extents.back() = arith::Simplify(extents.back() / space.lanes);
  return extents;
}

bool IsVectorOrElement(const tir::Load& load, const tir::Var& var, int lanes) {
  Expr position = tir::Flatten(load.indices, load.buffer->shape);
  if (!tir::Uses(position, var)) return true;
  tir::Var run = tir::Var::Size("run");
  tir::Var lane = tir::Var::Size("lane", 0, lanes - 1);
  Expr first = tir::Substitute(position, {{var, run * lanes}});
  Expr offset = arith::Simplify(tir::Substitute(position, {{var, run * lanes + lane}}) - first);
  return tir::IsInt(offset, 0) ||
         (offset.same_as(lane) && lanes * load.dtype.bytes() <= runtime::kGpuTensorAlignment &&
          arith::CanProveEqual(first % lanes, 0));
}

/// Lowering sees through such a condition, and so keeps the loads under it whole.
bool IsSameInAllLanes(const Expr& condition, const tir::Var& var, int lanes) {
  if (!tir::Uses(condition, var)) return true;
  const auto* test = condition.As<tir::Binary>();
  if (test == nullptr || !LoadsOf(condition).empty()) return false;
  if (test->op == tir::BinaryOp::kAnd || test->op == tir::BinaryOp::kOr)
    return IsSameInAllLanes(test->a, var, lanes) && IsSameInAllLanes(test->b, var, lanes);
  bool is_strict = test->op == tir::BinaryOp::kLess;
  if ((!is_strict && test->op != tir::BinaryOp::kLessEqual) || test->a.dtype() != tir::kIndexType)
    return false;
  tir::Var lane = tir::Var::Size("lane", 0, lanes - 1);
  Expr margin = tir::Substitute(test->b - test->a - (is_strict ? 1 : 0),
                                {{var, tir::Var::Size("run") * lanes + lane}});
  return !tir::Uses(arith::Simplify(margin / lanes), lane);
}

bool AllowsLanes(const Expr& expr, const tir::Var& var, int lanes) {
  bool allowed = true;
  tir::VisitExprs(expr, [&](const Expr& part) {
    if (const auto* load = part.As<tir::Load>())
      allowed = allowed && IsVectorOrElement(*load, var, lanes);
    if (const auto* call = part.As<tir::Call>(); call && call->op == tir::Intrinsic::kIfThenElse)
      allowed = allowed && IsSameInAllLanes(call->args[0], var, lanes);
  });
  return allowed;
}

}  // namespace

Expr Space::items() const { return arith::Simplify(tir::Product(ItemExtents(*this))); }

Space::Point Space::Locate(tir::Builder& code, const Expr& item) const {
  std::vector<Expr> place = tir::Unflatten(item, ItemExtents(*this));
  for (size_t i = 0; i < axes.size(); ++i) place[i] = code.Bind(axes[i].var->name, place[i]);
  return [space = *this, place](const Expr& lane) {
    std::vector<Expr> point = place;
    if (space.lanes > 1) point.back() = point.back() * space.lanes + lane;
    return AxesAt(space.axes, point);
  };
}

int VectorLanes(const te::Axis& axis, const std::vector<Expr>& exprs) {
  int lanes = kMostLanes;
  auto allows = [&](const Expr& expr) { return AllowsLanes(expr, axis.var, lanes); };
  while (lanes > 1 && !std::all_of(exprs.begin(), exprs.end(), allows)) lanes /= 2;
  return lanes;
}

Space InVectors(std::vector<te::Axis> axes, const std::vector<Expr>& exprs) {
  int lanes = axes.empty() ? 1 : VectorLanes(axes.back(), exprs);
  while (lanes > 1 && !arith::CanProveEqual(axes.back().extent % lanes, 0)) lanes /= 2;
  return {std::move(axes), lanes};
}

void StoreAt(tir::Builder& code, const Expr& destination, const Expr& value,
             const tir::VarMap& point) {
  const tir::Load& element = *destination.As<tir::Load>();
  code.Store(element.buffer, tir::Substitute(element.indices, point),
             tir::Substitute(value, point));
}

}  // namespace tvm::kernels::gpu
