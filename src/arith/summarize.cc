#include "arith/summarize.h"

#include <algorithm>
#include <bit>

#include "tir/fields.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::arith {
namespace {

using namespace tir;

bool IsUInt64(DataType dtype) { return dtype.element_of() == DataType::UInt(64); }

/// The mathematical result, whether or not the type holds it.
Bounds BoundsOfBinary(const Binary& node, const Bounds& a, const Bounds& b) {
  bool non_negative = a.min >= 0 && b.min >= 0;
  switch (node.op) {
    case BinaryOp::kAdd:
      return a + b;
    case BinaryOp::kSub:
      return a - b;
    case BinaryOp::kMul:
      return a * b;
    case BinaryOp::kFloorDiv:
      return a / b;
    case BinaryOp::kFloorMod:
      return a % b;
    case BinaryOp::kDiv:
      return non_negative ? a / b : Bounds{};
    case BinaryOp::kMod:
      return non_negative ? a % b : Bounds{};
    case BinaryOp::kMin:
      return Min(a, b);
    case BinaryOp::kMax:
      return Max(a, b);
    case BinaryOp::kAnd:
      if (a.min < 0 && b.min < 0) return {};
      return {0, std::min(a.min < 0 ? kNoMax : a.max, b.min < 0 ? kNoMax : b.max)};
    case BinaryOp::kOr:
    case BinaryOp::kXor: {
      if (!non_negative) return {};
      const uint64_t end = std::bit_ceil(static_cast<uint64_t>(std::max(a.max, b.max)) + 1);
      return {0, static_cast<int64_t>(end - 1)};
    }
    case BinaryOp::kShiftRight:
      if (b.min != b.max || b.min < 0 || b.min >= node.dtype.bits()) return Union(a, {0, 0});
      return {a.min >> b.min, a.max >> b.min};
    default:
      return {};
  }
}

/// Keeps the walk over a graph linear.
using Memo = std::unordered_map<const ExprNode*, Summary>;

Summary Summarize(Facts& facts, Memo& memo, const Expr& expr);

Summary Both(Bounds bounds, const Summary& a, const Summary& b) {
  return {bounds, a.is_data || b.is_data, a.reads_memory || b.reads_memory};
}

/// Data that leaves int64 wraps, and an index is taken not to leave it.
Summary Arithmetic(Bounds bounds, const Summary& a, const Summary& b) {
  return Both((a.is_data || b.is_data) && !bounds.IsFinite() ? Bounds{} : bounds, a, b);
}

Summary SummarizeBinary(Facts& facts, Memo& memo, const Binary& node) {
  Summary a = Summarize(facts, memo, node.a);
  Summary b = Summarize(facts, memo, node.b);
  if (!node.dtype.is_integer()) return Both({}, a, b);
  Bounds bounds = BoundsOfBinary(node, a.bounds, b.bounds);
  switch (node.op) {
    case BinaryOp::kMul:
      // Lanes of an index are a ramp, not a product, and no stride exceeds a dimension.
      a.is_data |= !node.dtype.is_scalar();
      for (const Expr& factor : {node.a, node.b}) {
        int64_t value = AsInt(factor).value_or(0);
        a.is_data |= value < -Var::kMaxSize || value > Var::kMaxSize;
      }
      return Arithmetic(bounds, a, b);
    case BinaryOp::kAdd:
    case BinaryOp::kSub:
      return Arithmetic(bounds, a, b);
    case BinaryOp::kShiftLeft:
    case BinaryOp::kXor:
    case BinaryOp::kOr:
      a.is_data = true;
      return Both(bounds, a, b);
    default:
      return Both(bounds, a, b);
  }
}

Summary SummarizeChoice(Facts& facts, Memo& memo, const Expr& condition, const Expr& x,
                        const Expr& y) {
  Summary a = Summarize(facts, memo, x);
  Summary b = Summarize(facts, memo, y);
  a.reads_memory |= Summarize(facts, memo, condition).reads_memory;
  return Both(Union(a.bounds, b.bounds), a, b);
}

/// The bounds may exceed the type, which means that the value wraps.
Summary SummarizeNode(Facts& facts, Memo& memo, const Expr& expr) {
  if (const auto* node = expr.As<IntImm>()) return {{node->value, node->value}};
  if (expr.As<Variable>()) return facts[facts.AtomOf(Var::From(expr))].summary;
  if (const auto* node = expr.As<Binary>()) return SummarizeBinary(facts, memo, *node);
  if (const auto* node = expr.As<Broadcast>()) return Summarize(facts, memo, node->value);
  if (const auto* node = expr.As<Select>()) {
    return SummarizeChoice(facts, memo, node->condition, node->true_value, node->false_value);
  }
  if (const auto* node = expr.As<Ramp>()) {
    Summary base = Summarize(facts, memo, node->base);
    Summary stride = Summarize(facts, memo, node->stride);
    return Arithmetic(base.bounds + stride.bounds * Bounds{0, node->dtype.lanes() - 1}, base,
                      stride);
  }
  if (const auto* node = expr.As<Cast>()) {
    Summary value = Summarize(facts, memo, node->value);
    if (IsUInt64(node->value.dtype())) value.bounds = {};
    return value;
  }
  if (const auto* node = expr.As<Let>()) {
    Summary value = Summarize(facts, memo, node->value);
    Facts::Scope scope(facts);
    facts.Declare({.kind = Atom::kVariable, .summary = value, .expr = node->var});
    Memo within;
    Summary body = Summarize(facts, within, node->body);
    body.reads_memory |= value.reads_memory;
    return body;
  }
  const auto* call = expr.As<Call>();
  if (call && call->op == Intrinsic::kIfThenElse) {
    return SummarizeChoice(facts, memo, call->args[0], call->args[1], call->args[2]);
  }
  // Tighter bounds could fold the index to a constant, and its check would be lost.
  if (call && call->op == Intrinsic::kCheckedIndex) return {{0, Var::kMaxSize}, false, true};
  return {{}, true, ReadsMemory(expr)};
}

Summary Summarize(Facts& facts, Memo& memo, const Expr& expr) {
  Bounds type = BoundsOfType(expr.dtype());
  if (expr.dtype().is_floating() || IsUInt64(expr.dtype())) return {type, true, ReadsMemory(expr)};
  if (const auto found = memo.find(expr.get()); found != memo.end()) return found->second;
  Summary summary = SummarizeNode(facts, memo, expr);
  if (!type.Contains(summary.bounds)) {
    summary.bounds = type;
    summary.is_data |= !expr.dtype().is_bool();
  }
  if (MayRecur(expr)) memo.emplace(expr.get(), summary);
  return summary;
}

}  // namespace

bool ReadsMemory(const Expr& expr) {
  bool found = false;
  VisitExprs(expr, [&](const Expr& node) {
    const auto* call = node.As<Call>();
    found |=
        node.As<Load>() || (call && (call->op == Intrinsic::kCheckedIndex || IsExternal(call->op)));
  });
  return found;
}

Summary Summarize(Facts& facts, const Expr& expr) {
  Memo memo;
  return Summarize(facts, memo, expr);
}

}  // namespace tvm::arith
