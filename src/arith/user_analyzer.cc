#include "arith/user_analyzer.h"

#include <numeric>

#include "tir/op.h"

namespace tvm::arith {
namespace {

using namespace tir;

/// The integers `coefficient * x + base`. A coefficient of 0 leaves just one.
struct Congruence {
  int64_t coefficient = 1;
  int64_t base = 0;
};

/// Sums of products of numbers below this cannot overflow.
constexpr int64_t kLargestTracked = int64_t{1} << 30;

Congruence Normalized(int64_t coefficient, int64_t base) {
  return {coefficient, coefficient == 0 ? base : FloorModulo(base, coefficient)};
}

bool IsTracked(const Congruence& set) {
  return set.coefficient < kLargestTracked && -kLargestTracked < set.base &&
         set.base < kLargestTracked;
}

Congruence Either(const Congruence& a, const Congruence& b) {
  if (!IsTracked(a) || !IsTracked(b)) return {};
  return Normalized(std::gcd(std::gcd(a.coefficient, b.coefficient), a.base - b.base), a.base);
}

Congruence Apply(BinaryOp op, const Congruence& a, const Congruence& b) {
  if (!IsTracked(a) || !IsTracked(b)) return {};
  const int64_t common = std::gcd(a.coefficient, b.coefficient);
  const bool has_divisor = b.coefficient == 0 && b.base > 0;
  switch (op) {
    case BinaryOp::kAdd:
      return Normalized(common, a.base + b.base);
    case BinaryOp::kSub:
      return Normalized(common, a.base - b.base);
    case BinaryOp::kMul:
      return Normalized(std::gcd(a.coefficient * b.coefficient,
                                 std::gcd(a.coefficient * b.base, b.coefficient * a.base)),
                        a.base * b.base);
    case BinaryOp::kFloorDiv:
      if (!has_divisor || a.coefficient % b.base != 0) return {};
      return Normalized(a.coefficient / b.base, FloorDivide(a.base, b.base));
    case BinaryOp::kMod:
    case BinaryOp::kFloorMod:
      return has_divisor ? Normalized(std::gcd(a.coefficient, b.base), a.base) : Congruence{};
    case BinaryOp::kMin:
    case BinaryOp::kMax:
      return Either(a, b);
    default:
      return {};
  }
}

Congruence Classify(const Expr& expr, ir::IdentityMap<Expr, Congruence>& known) {
  if (expr.dtype() != kIndexType) return {};
  if (const std::optional<int64_t> value = AsInt(expr)) return {0, *value};
  if (known.contains(expr)) return known.at(expr);
  Congruence result;
  if (const auto* binary = expr.As<Binary>()) {
    result = Apply(binary->op, Classify(binary->a, known), Classify(binary->b, known));
  } else if (const auto* select = expr.As<Select>()) {
    result = Either(Classify(select->true_value, known), Classify(select->false_value, known));
  } else if (const Call* choice = AsCallOf(expr, Intrinsic::kIfThenElse)) {
    result = Either(Classify(choice->args[1], known), Classify(choice->args[2], known));
  }
  return known[expr] = result;
}

}  // namespace

UserAnalyzer::UserAnalyzer(const std::vector<Range>& ranges, const std::vector<Expr>& conditions) {
  const auto as_index = [&](const Expr& limit) { return CastTo(kIndexType, mirror_.Widen(limit)); };
  for (const auto& [var, min, extent] : ranges) {
    loops_.push_back(
        {{}, Var::From(mirror_.Widen(var)), as_index(min), as_index(extent), ForKind::kSerial});
  }
  for (const Expr& condition : conditions) conditions_.push_back(mirror_.Widen(condition));
}

void UserAnalyzer::Ask(const std::function<void(AccessAnalyzer&)>& question) {
  Access place;
  for (const For& loop : loops_) place.loops.push_back(&loop);
  AccessAnalyzer analyzer(place);
  analyzer.AssumingAll({conditions_.rbegin(), conditions_.rend()}, [&] { question(analyzer); });
}

Expr UserAnalyzer::Narrowed(const Expr& wide, DataType dtype) const {
  return CastTo(dtype, mirror_.Narrow(wide));
}

Expr UserAnalyzer::Simplify(const Expr& expr) {
  Expr wide = mirror_.Widen(expr);
  Ask([&](Analyzer& analyzer) { wide = analyzer.Simplify(wide); });
  return Narrowed(wide, expr.dtype());
}

Bounds UserAnalyzer::BoundsOf(const Expr& expr) {
  Bounds bounds;
  Ask([&](Analyzer& analyzer) { bounds = analyzer.BoundsOf(mirror_.Widen(expr)); });
  const Bounds type = BoundsOfType(expr.dtype());
  return {std::max(bounds.min, type.min), std::min(bounds.max, type.max)};
}

std::pair<int64_t, int64_t> UserAnalyzer::CongruenceOf(const Expr& expr) {
  Expr wide = mirror_.Widen(expr);
  Ask([&](Analyzer& analyzer) { wide = analyzer.Simplify(wide); });
  ir::IdentityMap<Expr, Congruence> known;
  for (const Expr& fact : conditions_) {
    for (const Expr& condition : Conjuncts(fact)) {
      // x % divisor == base
      const auto* equal = condition.As<Binary>();
      const auto* rest = equal && equal->op == BinaryOp::kEqual ? equal->a.As<Binary>() : nullptr;
      if (rest && (rest->op == BinaryOp::kFloorMod || rest->op == BinaryOp::kMod) &&
          AsInt(rest->b).value_or(0) > 0 && AsInt(equal->b))
        known[rest->a] = Normalized(*AsInt(rest->b), *AsInt(equal->b));
    }
  }
  const Congruence set = Classify(wide, known);
  return {set.coefficient, set.base};
}

std::optional<Interval> UserAnalyzer::Relax(const Expr& expr) {
  const Expr wide = CastTo(kIndexType, mirror_.Widen(expr));
  std::optional<Interval> limits;
  Ask([&](AccessAnalyzer& analyzer) { limits = analyzer.Relax(wide, 0); });
  if (!limits) return std::nullopt;
  return Interval{Narrowed(arith::Simplify(limits->min), expr.dtype()),
                  Narrowed(arith::Simplify(limits->max), expr.dtype())};
}

}  // namespace tvm::arith
