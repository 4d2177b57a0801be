#include "arith/interval.h"

#include <algorithm>

#include "tir/equality.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::arith {

using namespace tir;

AccessAnalyzer::AccessAnalyzer(const Access& access) : access_(access) {
  for (const For* loop : access.loops) {
    if (ReadsMemory(loop->min) || ReadsMemory(loop->extent) || AsInt(loop->extent).value_or(1) <= 0)
      continue;
    positives_.push_back(loop->extent);
    Bind(loop->var, loop->min, loop->extent);
  }
  for (const Expr& guard : access.guards) {
    const auto* less = guard.As<Binary>();
    if (!less || less->op != BinaryOp::kLess || !less->b.As<Binary>()) continue;
    std::optional<Interval> index = Relax(less->a, 0);
    if (index && IsInt(index->min, 0)) positives_.push_back(less->b);
  }
}

bool AccessAnalyzer::IsPositive(const Expr& expr) {
  if (auto value = AsInt(expr)) return *value > 0;
  auto is_same = [&](const Expr& known) { return StructuralEqual(known, expr); };
  if (std::any_of(positives_.begin(), positives_.end(), is_same) || CanProve(expr > 0)) return true;
  // The extent of a fused loop is a product, and no factor of a positive product is zero.
  return CanProve(expr >= 0) &&
         std::any_of(positives_.begin(), positives_.end(),
                     [&](const Expr& known) { return ExactQuotient(known, expr).has_value(); });
}

bool AccessAnalyzer::IsAtMost(const Expr& a, const Expr& b) {
  if (StructuralEqual(a, b) || CanProve(a <= b)) return true;
  if (const auto* left = a.As<Binary>(); left && left->op == BinaryOp::kMin) {
    if (IsAtMost(left->a, b) || IsAtMost(left->b, b)) return true;
  }
  const auto* right = b.As<Binary>();
  return right && right->op == BinaryOp::kMax && (IsAtMost(a, right->a) || IsAtMost(a, right->b));
}

void AccessAnalyzer::AssumingAll(std::vector<Expr> conditions, const std::function<void()>& body) {
  if (conditions.empty()) return body();
  Expr last = conditions.back();
  conditions.pop_back();
  Assuming(last, [&] { AssumingAll(conditions, body); });
}

bool AccessAnalyzer::Holds(const Expr& condition) {
  if (ReadsMemory(condition)) return false;
  if (CanProve(condition)) return true;
  std::vector<Expr> facts = access_.guards;
  for (size_t axis = 0; axis < access_.indices.size() && !access_.is_opaque; ++axis) {
    const Expr& index = access_.indices[axis];
    if (ReadsMemory(index)) continue;
    facts.push_back(index >= 0);
    const std::vector<Expr>& shape = access_.buffer->shape;
    facts.push_back(index <
                    (access_.indices.size() == shape.size() ? shape[axis] : Product(shape)));
  }
  Expr simplified = Simplify(condition);
  bool holds = std::any_of(facts.begin(), facts.end(), [&](const Expr& fact) {
    return StructuralEqual(Simplify(fact), simplified);
  });
  if (!holds) AssumingAll(facts, [&] { holds = CanProve(condition); });
  return holds;
}

bool AccessAnalyzer::IsInvariant(const Expr& expr, size_t depth) const {
  return !ReadsMemory(expr) && std::none_of(access_.loops.begin() + depth, access_.loops.end(),
                                            [&](const For* loop) { return Uses(expr, loop->var); });
}

std::optional<Interval> AccessAnalyzer::Relax(const Expr& expr, size_t depth) {
  if (IsInvariant(expr, depth)) return Interval{expr, expr};
  std::optional<Interval> result = RelaxNode(expr, depth);
  if (!result) return std::nullopt;
  // The guard of an uneven split spells the index as the access does.
  for (const Expr& guard : access_.guards) {
    const auto* less = guard.As<Binary>();
    if (less && less->op == BinaryOp::kLess && StructuralEqual(less->a, expr) &&
        IsInvariant(less->b, depth) && IsAtMost(less->b - 1, result->max)) {
      result->max = less->b - 1;
    }
  }
  return result;
}

std::optional<Interval> AccessAnalyzer::RelaxNode(const Expr& expr, size_t depth) {
  if (expr.dtype() != kIndexType) return std::nullopt;
  for (size_t inner = std::max(depth, access_.irregular_depth); inner < access_.loops.size();
       ++inner) {
    const For& loop = *access_.loops[inner];
    if (!loop.var.same_as(expr)) continue;
    auto first = Relax(loop.min, depth);
    auto last = Relax(loop.min + loop.extent - 1, depth);
    if (!first || !last) return std::nullopt;
    return Interval{first->min, last->max};
  }
  const auto* binary = expr.As<Binary>();
  if (!binary) return std::nullopt;
  if (binary->op == BinaryOp::kFloorDiv || binary->op == BinaryOp::kFloorMod) {
    // With i below 4, (o * 4 + i) % 8 covers 4 values and not 8.
    if (!is_simplified_ && !ReadsMemory(expr)) {
      auto dividend = Relax(binary->a, depth);
      if (dividend && !AsInt(dividend->min)) {
        is_simplified_ = true;
        auto result = Relax(Simplify(expr), depth);
        is_simplified_ = false;
        return result;
      }
    }
  }
  return RelaxBinary(*binary, depth);
}

std::optional<Interval> AccessAnalyzer::RelaxBinary(const Binary& binary, size_t depth) {
  bool is_b_fixed = IsInvariant(binary.b, depth);
  if (binary.op == BinaryOp::kFloorMod) {
    if (!is_b_fixed || !IsPositive(binary.b)) return std::nullopt;
    return Interval{0, binary.b - 1};
  }
  auto a = Relax(binary.a, depth);
  auto b = Relax(binary.b, depth);
  if (!a || !b) return std::nullopt;
  switch (binary.op) {
    case BinaryOp::kAdd:
    case BinaryOp::kMin:
    case BinaryOp::kMax:
      return Interval{MakeBinary(binary.op, a->min, b->min), MakeBinary(binary.op, a->max, b->max)};
    case BinaryOp::kSub:
      return Interval{a->min - b->max, a->max - b->min};
    case BinaryOp::kMul:
      if (!is_b_fixed && !IsInvariant(binary.a, depth)) return std::nullopt;
      if (!is_b_fixed) std::swap(a, b);
      if (IsPositive(b->min) || CanProve(b->min >= 0)) {
        return Interval{a->min * b->min, a->max * b->min};
      }
      if (CanProve(b->min <= 0)) return Interval{a->max * b->min, a->min * b->min};
      return std::nullopt;
    case BinaryOp::kFloorDiv:
      if (!is_b_fixed || !(IsPositive(binary.b) || CanProve(binary.b >= 0))) return std::nullopt;
      return Interval{IsInt(a->min, 0) ? a->min : a->min / binary.b, a->max / binary.b};
    default:
      return std::nullopt;
  }
}

}  // namespace tvm::arith
