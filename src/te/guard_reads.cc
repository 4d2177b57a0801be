#include <algorithm>

#include "arith/summarize.h"
#include "ir/script.h"
#include "support/error.h"
#include "support/interrupt.h"
#include "te/user_definition.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::te {
namespace {

using tir::Expr;

/// The search for a faulty read tries both ends of each axis that matters, so it is exponential.
constexpr size_t kMostAxesSearched = 8;

class ReadGuard {
 public:
  explicit ReadGuard(const Stage& stage) : stage_(stage), axes_(stage.reduction_axes) {
    for (size_t i = stage.axes.size(); i-- > 0;) {
      axes_.insert(axes_.begin(), {stage.axes[i], stage.output->shape[i]});
    }
    BindAxes(stage, analyzer_);
  }

  Expr GuardWhere(const Expr& condition) {
    return Branch(stage_.value, tir::BoolConst(true), condition);
  }

 private:
  /// `reached` is the condition under which `expr` is evaluated.
  Expr Guard(const Expr& expr, const Expr& reached) {
    for (const auto& scope : done_) {
      if (const auto found = scope.find(expr); found != scope.end()) return found->second;
    }
    CheckInterrupt();
    Expr result;
    const auto* call = expr.As<tir::Call>();
    if (call != nullptr && call->op == tir::Intrinsic::kIfThenElse) {
      result = GuardChoice(*call, reached);
    } else {
      result = tir::MapChildren(expr, [&](const Expr& child) { return Guard(child, reached); });
      if (call != nullptr && tir::IsExternal(call->op)) ++guarded_count_;
      if (const auto* load = result.As<tir::Load>()) result = GuardLoad(*load, reached);
    }
    return done_.back()[expr] = result;
  }

  /// A choice on data that guards nothing becomes a `Select`. Later passes treat each branch of an
  /// if_then_else apart, which takes exponential time over a chain of them that share values.
  Expr GuardChoice(const tir::Call& call, const Expr& reached) {
    const Expr condition = Guard(call.args[0], reached);
    const int64_t count_before = guarded_count_;
    const Expr then_value = Branch(call.args[1], reached, condition);
    const Expr else_value = Branch(call.args[2], reached, !condition);
    if (guarded_count_ == count_before && arith::ReadsMemory(condition)) {
      return tir::MakeSelect(condition, then_value, else_value);
    }
    return tir::IfThenElse(condition, then_value, else_value);
  }

  Expr Branch(const Expr& value, const Expr& reached, const Expr& condition) {
    Expr result;
    done_.emplace_back();
    analyzer_.Assuming(condition, [&] { result = Guard(value, reached && condition); });
    done_.pop_back();
    return result;
  }

  Expr GuardLoad(const tir::Load& load, const Expr& reached) {
    ++guarded_count_;
    std::vector<Expr> indices = load.indices;
    for (size_t axis = 0; axis < indices.size(); ++axis) {
      Expr& index = indices[axis];
      const Expr& extent = load.buffer->shape[axis];
      const tir::Call* check = tir::AsCallOf(index, tir::Intrinsic::kCheckedIndex);
      if (check != nullptr && analyzer_.CanProveEqual(check->args[1], extent)) continue;
      if (analyzer_.CanProve(0 <= index) && analyzer_.CanProve(index < extent)) continue;
      RefuseAtCorners(load, reached && (index < 0 || extent <= index));
      index = tir::MakeCall(tir::Intrinsic::kCheckedIndex, {index, extent});
    }
    return load.buffer(std::move(indices));
  }

  /// An index that is monotonic in each axis has its extremes at the corners of the domain.
  void RefuseAtCorners(const tir::Load& load, const Expr& faulty) const {
    arith::Analyzer whole_stage;
    BindAxes(stage_, whole_stage);
    std::vector<Axis> axes;
    for (const Axis& axis : axes_) {
      if (tir::AsInt(axis.extent).value_or(1) <= 0) return;
      if (tir::Uses(faulty, axis.var) && axes.size() < kMostAxesSearched) axes.push_back(axis);
    }
    for (size_t corner = 0; corner < size_t{1} << axes.size(); ++corner) {
      tir::VarMap point;
      for (size_t i = 0; i < axes.size(); ++i) {
        point[axes[i].var] = (corner >> i & 1) != 0 ? axes[i].extent - 1 : Expr(0);
      }
      if (!whole_stage.CanProve(tir::Substitute(faulty, point))) continue;
      std::vector<Expr> element = tir::Substitute(load.indices, point);
      for (Expr& index : element) index = whole_stage.Simplify(index);
      throw InvalidInput("create_prim_func: ", ir::Quoted(stage_.output->name), " reads ",
                         load.buffer->name, ListText(load.indices), ", which reaches ",
                         ListText(element), ", outside the shape ", ListText(load.buffer->shape),
                         ". Correct the shapes, or guard the read with te.if_then_else");
    }
  }

  const Stage& stage_;
  std::vector<Axis> axes_;
  arith::Analyzer analyzer_;
  int64_t guarded_count_ = 0;  ///< Of the loads and external calls, which a branch must keep.
  /// For each open branch. What was guarded outside a branch is safe inside it, but not the
  /// reverse.
  std::vector<ir::IdentityMap<Expr, Expr>> done_{1};
};

}  // namespace

Stage GuardReads(const Stage& stage, const Expr& condition) {
  Stage guarded = stage;
  guarded.value = ReadGuard(stage).GuardWhere(condition);
  return guarded;
}

}  // namespace tvm::te
