#include "lower/guards.h"

#include <algorithm>

#include "arith/summarize.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::lower {
namespace {

using namespace tir;

/// A guard is recorded as a margin: an index that is expected not to be negative.
class GuardFinder {
 public:
  GuardFinder(arith::Analyzer& analyzer, const For& loop) : analyzer_(analyzer), loop_(loop) {
    if (loop.kind == ForKind::kVectorized) lane_ = loop.var;
  }

  std::vector<Guard> Find() {
    Visit(loop_.body, 0);
    if (margins_.empty()) return {};
    std::vector<Var> outside = FreeVars(Stmt(loop_));
    auto is_outside = [&](const Var& var) {
      return std::any_of(outside.begin(), outside.end(),
                         [&](const Var& other) { return other.same_as(var); });
    };
    std::vector<Guard> guards;
    for (const auto& [margin, depth] : margins_) {
      int64_t stride = StrideOf(margin, loop_.var).value_or(0);
      if (stride == 0 || stride == arith::kNoMin) continue;
      Expr offset = analyzer_.Simplify(Substitute(margin, {{loop_.var, 0}}));
      std::vector<Var> used = FreeVars(offset);
      if (std::all_of(used.begin(), used.end(), is_outside)) {
        guards.push_back({offset, stride, depth == greatest_depth_});
      }
    }
    return guards;
  }

 private:
  void Visit(const Stmt& stmt, int depth) {
    const auto* loop = stmt.As<For>();
    if (const auto* branch = stmt.As<If>()) AddCondition(branch->condition, true, depth);
    bool repeats = stmt.As<While>() ||
                   (loop && (loop->kind == ForKind::kSerial || loop->kind == ForKind::kParallel));
    greatest_depth_ = std::max(greatest_depth_, depth);
    auto visit_stmt = [&](const Stmt& child) {
      Var outer_lane = lane_;
      if (loop && loop->kind == ForKind::kVectorized) lane_ = loop->var;
      enclosing_.push_back(&stmt);
      Visit(child, depth + (repeats ? 1 : 0));
      enclosing_.pop_back();
      lane_ = outer_lane;
    };
    ForEachChild(stmt, visit_stmt, [&](const Expr& child) {
      VisitExprs(child, [&](const Expr& node) { AddTests(node, depth); });
    });
  }

  void AddTests(const Expr& expr, int depth) {
    if (const auto* call = expr.As<Call>(); call && call->op == Intrinsic::kIfThenElse) {
      // The value that is not a constant is the interior, and the other is padding.
      bool pads_first = AsInt(call->args[1]) || AsFloat(call->args[1]);
      AddCondition(call->args[0], !pads_first, depth);
    }
    const auto* clamp = expr.As<Binary>();
    if (!clamp || clamp->dtype != kIndexType || !lane_.defined()) return;
    if (clamp->op != BinaryOp::kMin && clamp->op != BinaryOp::kMax) return;
    bool first_varies = Uses(clamp->a, lane_);
    if (first_varies == Uses(clamp->b, lane_)) return;
    bool first_is_less = first_varies == (clamp->op == BinaryOp::kMin);
    AddMargin(first_is_less ? clamp->b - clamp->a : clamp->a - clamp->b, depth);
  }

  void AddCondition(const Expr& condition, bool expected, int depth) {
    const auto* node = condition.As<Binary>();
    if (!node) return;
    if (node->op == (expected ? BinaryOp::kAnd : BinaryOp::kOr)) {
      AddCondition(node->a, expected, depth);
      AddCondition(node->b, expected, depth);
    } else if (node->op == BinaryOp::kXor && IsInt(node->b, 1)) {
      AddCondition(node->a, !expected, depth);
    } else if (node->a.dtype() == kIndexType &&
               (node->op == BinaryOp::kLess || node->op == BinaryOp::kLessEqual)) {
      Expr margin = node->b - node->a - (node->op == BinaryOp::kLess ? 1 : 0);
      AddMargin(expected ? margin : -1 - margin, depth);
    }
  }

  /// Records the least that the margin can be over all that is bound inside the loop.
  void AddMargin(Expr margin, int depth) {
    for (auto scope = enclosing_.rbegin(); scope != enclosing_.rend(); ++scope) {
      if (const auto* bind = (*scope)->As<Bind>(); bind && Uses(margin, bind->var)) {
        margin = analyzer_.Simplify(Substitute(margin, {{bind->var, bind->value}}));
      } else if (const auto* loop = (*scope)->As<For>()) {
        std::optional<int64_t> stride = StrideOf(margin, loop->var);
        if (!stride) return;
        Expr worst = *stride < 0 ? loop->min + loop->extent - 1 : loop->min;
        margin = Substitute(margin, {{loop->var, worst}});
      }
    }
    if (!arith::ReadsMemory(margin)) margins_.emplace_back(margin, depth);
  }

  std::optional<int64_t> StrideOf(const Expr& margin, const Var& var) {
    std::optional<Expr> stride = analyzer_.StrideOf(margin, var);
    return stride ? AsInt(*stride) : std::nullopt;
  }

  arith::Analyzer& analyzer_;
  const For& loop_;
  Var lane_;  ///< Of the vectorized loop that is being visited, if any.
  std::vector<const Stmt*> enclosing_;
  std::vector<std::pair<Expr, int>> margins_;
  int greatest_depth_ = 0;
};

}  // namespace

std::vector<Guard> FindGuards(arith::Analyzer& analyzer, const For& loop) {
  std::vector<Guard> guards;
  analyzer.Scoped([&] { guards = GuardFinder(analyzer, loop).Find(); });
  return guards;
}

}  // namespace tvm::lower
