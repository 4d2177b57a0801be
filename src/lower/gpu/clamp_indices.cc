#include "lower/gpu/clamp_indices.h"

#include <algorithm>

#include "arith/analyzer.h"
#include "arith/summarize.h"
#include "lower/gpu/grid.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::lower {
namespace {

using namespace tir;

Expr Clamp(const Expr& expr) {
  const Call* check = AsCheckedIndex(expr);
  if (!check) return expr;
  const Expr& index = check->args[0];
  const Expr& extent = check->args[1];
  return Max(Min(MakeSelect(index < 0, index + extent, index), extent - 1), 0);
}

class AccessGuard {
 public:
  Stmt Rewrite(const Stmt& stmt) {
    if (const auto* bind = stmt.As<Bind>(); bind && IsData(bind->value)) data_.insert(bind->var);
    if (const auto* loop = stmt.As<For>(); loop && IsData(loop->min)) data_.insert(loop->var);
    Stmt result = MapChildren(
        stmt, [&](const Stmt& child) { return Rewrite(child); },
        [&](const Expr& child) { return Rewrite(child); });
    if (const auto* store = result.As<Store>()) return If{{}, IsInside(*store), result};
    if (!IsInstruction(result, InstructionOp::kCopyAsync)) return result;
    Instruction copy = *result.As<Instruction>();
    Expr& reads = copy.args.back();
    reads = IfThenElse(reads, IsInside(*PlaceOf(copy.args[1])), BoolConst(false));
    return copy;
  }

 private:
  Expr Rewrite(const Expr& expr) {
    if (const auto found = done_.find(expr); found != done_.end()) return found->second;
    if (const auto* let = expr.As<Let>(); let && IsData(let->value)) data_.insert(let->var);
    const auto operands = [&](const Expr& node) {
      return MapChildren(node, [&](const Expr& child) { return Rewrite(child); });
    };
    if (PlaceOf(expr)) return MapChildren(expr, operands);
    Expr result = operands(expr);
    if (const auto* load = expr.As<Load>() ? result.As<Load>() : nullptr) {
      result = IfThenElse(IsInside(*load), result, Const(load->dtype, 0));
    }
    return done_[expr] = result;
  }

  bool IsData(const Expr& expr) const {
    return arith::ReadsMemory(expr) ||
           std::ranges::any_of(FreeVars(expr), [&](const Var& var) { return data_.contains(var); });
  }

  template <typename Access>
  Expr IsInside(const Access& access) const {
    Expr inside = BoolConst(true);
    if (access.buffer->scope != Scope::kGlobal) return inside;
    std::vector<Expr> shape = access.buffer->shape;
    if (access.indices.size() != shape.size()) shape = {Product(shape)};
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      if (!IsData(access.indices[axis])) continue;
      const auto* ramp = access.indices[axis].template As<Ramp>();
      const Expr index = CastTo(kIndexType, ramp ? ramp->base : access.indices[axis]);
      inside = inside && index >= 0 && index < shape[axis];
    }
    return inside;
  }

  ir::IdentitySet<Var> data_;
  ir::IdentityMap<Expr, Expr> done_;
};

}  // namespace

const Call* AsCheckedIndex(const Expr& expr) {
  const auto* call = expr.As<Call>();
  return call && call->op == Intrinsic::kCheckedIndex ? call : nullptr;
}

Stmt ClampCheckedIndices(const Stmt& stmt) {
  bool may_have_empty_axis = false;
  VisitExprs(stmt, [&](const Expr& expr) {
    const Call* check = AsCheckedIndex(expr);
    may_have_empty_axis |= check && !arith::CanProve(check->args[1] > 0);
  });
  return RewriteExprs(may_have_empty_axis ? AccessGuard().Rewrite(stmt) : stmt, Clamp);
}

}  // namespace tvm::lower
