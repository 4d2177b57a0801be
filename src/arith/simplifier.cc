// The half of Simplifier that handles conditions, choices and types other than the index type.

#include "arith/simplifier.h"

#include "arith/division.h"
#include "arith/summarize.h"
#include "tir/equality.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::arith {
namespace {

using namespace tir;

/// Types whose every value is an int64 too.
bool HasBounds(DataType dtype) {
  return dtype.is_int() || dtype.is_bool() || (dtype.is_uint() && dtype.bits() < 64);
}

/// Decides a comparison, given `at_most(swapped, gap)`, which proves `a <= b - gap` or its mirror.
template <typename AtMost>
std::optional<bool> Decide(BinaryOp op, const AtMost& at_most) {
  if (op == BinaryOp::kLess || op == BinaryOp::kLessEqual) {
    int gap = op == BinaryOp::kLess ? 1 : 0;
    if (at_most(false, gap)) return true;
    if (at_most(true, 1 - gap)) return false;
    return std::nullopt;
  }
  if (at_most(false, 1) || at_most(true, 1)) return op == BinaryOp::kNotEqual;
  if (at_most(false, 0) && at_most(true, 0)) return op == BinaryOp::kEqual;
  return std::nullopt;
}

/// The opposite of a comparison of integers. Floats have none, because of NaN.
std::optional<Expr> Opposite(const Expr& condition) {
  const auto* node = condition.As<Binary>();
  if (!node || !IsComparison(node->op) || !node->a.dtype().is_integer()) return std::nullopt;
  if (node->op == BinaryOp::kLess) return node->b <= node->a;
  if (node->op == BinaryOp::kLessEqual) return node->b < node->a;
  return node->op == BinaryOp::kEqual ? NotEqual(node->a, node->b) : Equal(node->a, node->b);
}

}  // namespace

Expr Simplifier::Simplify(const Expr& expr) {
  Memo memo;
  return Simplify(expr, memo);
}

Expr Simplifier::Simplify(const Expr& expr, Memo& memo) {
  if (expr.As<IntImm>() || expr.As<FloatImm>()) return expr;
  if (expr.dtype() == kIndexType) return Write(Rejoin(facts_, Read(expr)));
  bool shared = expr.shared();
  if (shared && memo.contains(expr)) return memo.at(expr);
  Expr simple = SimplifyStructure(expr, memo);
  if (simple.dtype() == DataType::Bool()) {
    if (auto truth = facts_.TruthOf(simple)) simple = BoolConst(*truth);
  }
  if (shared) memo.emplace(expr, simple);
  return simple;
}

Expr Simplifier::SimplifyAssuming(const Expr& condition, bool truth, const Expr& expr) {
  Facts::Scope scope(facts_);
  Assume(condition, truth);
  return Simplify(expr);
}

Expr Simplifier::SimplifyStructure(const Expr& expr, Memo& memo) {
  if (const auto* node = expr.As<Binary>()) return SimplifyBinary(*node, memo);
  if (expr.As<Call>()) return SimplifyCall(expr, memo);
  if (const auto* node = expr.As<Select>()) {
    Expr condition = Simplify(node->condition, memo);
    if (auto truth = AsInt(condition)) {
      return Simplify(*truth ? node->true_value : node->false_value, memo);
    }
    // Both values may be evaluated, so neither may rely on the condition.
    Expr a = Simplify(node->true_value, memo);
    Expr b = Simplify(node->false_value, memo);
    return StructuralEqual(a, b) ? a : MakeSelect(condition, a, b);
  }
  if (const auto* node = expr.As<Let>()) {
    Expr value = Simplify(node->value, memo);
    if (value.As<Variable>() || value.As<IntImm>() || value.As<FloatImm>()) {
      return Simplify(Substitute(node->body, {{node->var, value}}));
    }
    Facts::Scope scope(facts_);
    BindValue(node->var, value);
    return MakeLet(node->var, value, Simplify(node->body));
  }
  if (const auto* node = expr.As<Cast>()) {
    Expr value = Simplify(node->value, memo);
    const auto* inner = value.As<Cast>();
    if (inner && HasBounds(node->dtype) && HasBounds(inner->dtype) &&
        HasBounds(inner->value.dtype()) &&
        BoundsOfType(inner->dtype).Contains(Summarize(facts_, inner->value).bounds)) {
      value = inner->value;
    }
    return CastTo(node->dtype, value);
  }
  return MapChildren(expr, [&](const Expr& child) { return Simplify(child, memo); });
}

Expr Simplifier::SimplifyCall(const Expr& expr, Memo& memo) {
  const Call& node = *expr.As<Call>();
  if (node.op == Intrinsic::kIfThenElse) {
    Expr condition = Simplify(node.args[0], memo);
    if (auto truth = AsInt(condition)) return Simplify(node.args[*truth ? 1 : 2], memo);
    Expr a = SimplifyAssuming(condition, true, node.args[1]);
    return IfThenElse(condition, a, SimplifyAssuming(condition, false, node.args[2]));
  }
  if (node.op == Intrinsic::kCheckedIndex && node.args[0].dtype() == kIndexType) {
    Polynomial index = ReadValue(node.args[0]);
    Polynomial extent = ReadValue(node.args[1]);
    if (AtMost(index, extent, 1)) {
      if (AtMost(0, index)) return Write(index);
      if (AtMost(index, 0, 1) && AtMost(0, index + extent)) return Write(index + extent);
    }
    return MakeCall(node.op, {Write(index), Write(extent)});
  }
  return MapChildren(expr, [&](const Expr& child) { return Simplify(child, memo); });
}

Expr Simplifier::SimplifyBinary(const Binary& node, Memo& memo) {
  if (IsComparison(node.op) && node.a.dtype() == kIndexType) return SimplifyComparison(node);
  Expr a = Simplify(node.a, memo);
  Expr b = Simplify(node.b, memo);
  bool is_extremum = node.op == BinaryOp::kMin || node.op == BinaryOp::kMax;
  if (HasBounds(a.dtype()) && (IsComparison(node.op) || is_extremum)) {
    Bounds x = Summarize(facts_, a).bounds;
    Bounds y = Summarize(facts_, b).bounds;
    auto at_most = [&](bool swapped, int gap) {
      auto [greatest, least] = swapped ? std::pair(y.max, x.min) : std::pair(x.max, y.min);
      return gap == 0 ? greatest <= least : greatest < least;
    };
    if (auto truth = Decide(is_extremum ? BinaryOp::kLessEqual : node.op, at_most)) {
      if (is_extremum) return *truth == (node.op == BinaryOp::kMin) ? a : b;
      return IntConst(node.dtype, *truth);
    }
  }
  if (node.dtype.is_bool() && (node.op == BinaryOp::kAnd || node.op == BinaryOp::kOr)) {
    int64_t neutral = node.op == BinaryOp::kAnd ? 1 : 0;
    if (AsInt(a)) return IsInt(a, neutral) ? b : a;
    if (AsInt(b)) return IsInt(b, neutral) ? a : b;
  }
  if (node.dtype.is_bool() && node.op == BinaryOp::kXor && IsInt(b, 1)) {
    if (auto opposite = Opposite(a)) return *opposite;
  }
  return MakeBinary(node.op, a, b);
}

Expr Simplifier::SimplifyComparison(const Binary& node) {
  Polynomial a = ReadValue(node.a);
  Polynomial b = ReadValue(node.b);
  auto at_most = [&](bool swapped, int gap) {
    return swapped ? AtMost(b, a, gap) : AtMost(a, b, gap);
  };
  if (auto truth = Decide(node.op, at_most)) return BoolConst(*truth);
  Polynomial difference = a - b;
  int64_t constant = difference.constant();
  if (facts_.Summarize(difference).is_data || constant < -Var::kMaxSize ||
      constant > Var::kMaxSize) {
    return MakeBinary(node.op, Write(a), Write(b));
  }
  // Each term goes to the side on which it is positive.
  Polynomial left;
  for (const Term& term : difference.terms()) {
    if (term.coefficient > 0) left = left + term;
  }
  return MakeBinary(node.op, Write(left), Write(left - difference));
}

void Simplifier::Assume(const Expr& condition, bool truth) {
  if (condition.dtype() != DataType::Bool()) return;
  const auto* node = condition.As<Binary>();
  if (node && node->op == (truth ? BinaryOp::kAnd : BinaryOp::kOr)) {
    Assume(node->a, truth);
    Assume(node->b, truth);
    return;
  }
  if (node && node->op == BinaryOp::kXor && IsInt(node->b, 1)) return Assume(node->a, !truth);
  if (ReadsMemory(condition)) return;
  if (!node || !IsComparison(node->op) || node->a.dtype() != kIndexType) {
    return facts_.AssumeCondition(condition, truth);
  }
  if (!truth) return Assume(*Opposite(condition), true);

  Polynomial a = ReadValue(node->a);
  Polynomial b = ReadValue(node->b);
  if (node->op != BinaryOp::kNotEqual) {
    facts_.AssumeNonNegative(b - a - (node->op == BinaryOp::kLess ? 1 : 0));
    if (node->op == BinaryOp::kEqual) facts_.AssumeNonNegative(a - b);
  } else if (AtMost(a, b)) {
    facts_.AssumeNonNegative(b - a - 1);
  } else if (AtMost(b, a)) {
    facts_.AssumeNonNegative(a - b - 1);
  } else {
    facts_.AssumeCondition(condition, true);
    facts_.AssumeCondition(*Opposite(condition), false);
  }
}

}  // namespace tvm::arith
