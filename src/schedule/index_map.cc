// An inverse is first guessed, by reading sums as numbers in a mixed radix and quotients and
// remainders as their digits. The analyzer must then prove it, so a bad guess is only a refusal.

#include "schedule/index_map.h"

#include <algorithm>

#include "arith/interval.h"
#include "support/text.h"
#include "tir/equality.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::schedule {
namespace {

using namespace tir;

/// Reasons about variables that range over a shape.
struct Domain {
  Domain(const std::vector<Var>& vars, const std::vector<Expr>& shape) : loops(vars.size()) {
    for (size_t axis = 0; axis < vars.size(); ++axis) {
      loops[axis] = {{}, vars[axis], 0, shape[axis], ForKind::kSerial, {}};
      place.loops.push_back(&loops[axis]);
    }
    analyzer.emplace(place);
  }

  std::vector<For> loops;
  arith::Access place;
  std::optional<arith::AccessAnalyzer> analyzer;
};

class Guesser {
 public:
  Guesser(const IndexMap& map, arith::AccessAnalyzer& analyzer) : map_(map), analyzer_(analyzer) {}

  /// The map's indices, in terms of the `values` of its results.
  std::vector<Expr> Guess(const std::vector<Var>& values) {
    for (bool of_indices_alone : {true, false}) {
      for (size_t axis = 0; axis < values.size(); ++axis) {
        const Expr& result = map_.results[axis];
        if (Var::From(result).defined() == of_indices_alone) Solve(result, values[axis]);
      }
    }
    while (!numbers_.empty()) {
      // A compound number may hold more digits of a plain index.
      auto next = std::ranges::min_element(
          numbers_, {}, [](const Number& number) { return Var::From(number.source).defined(); });
      const Number number = *next;
      numbers_.erase(next);
      Solve(number.source, number.value);
    }
    std::vector<Expr> guess;
    for (const Var& index : map_.indices) {
      guess.push_back(solutions_.contains(index) ? solutions_.at(index) : 0);
    }
    return guess;
  }

 private:
  struct Term {
    Expr atom;
    Expr coefficient;
  };

  /// `value` is the sum of the digits of `source` that were seen, each times its weight.
  struct Number {
    Expr source;
    Expr value = 0;
    std::vector<Expr> weights{};
  };

  bool IsKnown(const Expr& expr) const {
    return std::ranges::all_of(map_.indices, [&](const Var& index) {
      return solutions_.contains(index) || !Uses(expr, index);
    });
  }

  static const Binary* AsDivision(const Expr& expr) {
    const auto* binary = expr.As<Binary>();
    const bool divides =
        binary && (binary->op == BinaryOp::kFloorDiv || binary->op == BinaryOp::kFloorMod);
    return divides ? binary : nullptr;
  }

  /// Orders coefficients as they would be with large sizes.
  static int64_t Magnitude(const Expr& coefficient) {
    VarMap sizes;
    for (const Var& size : FreeVars(coefficient)) sizes[size] = IntConst(size.dtype(), 100);
    return AsInt(Substitute(coefficient, sizes)).value_or(0);
  }

  void Solve(const Expr& unknown, Expr value) {
    if (IsKnown(unknown)) return;
    if (Var index = Var::From(unknown); index.defined()) {
      solutions_[index] = value;
      return;
    }
    if (AsDivision(unknown)) return AddDigit(unknown, value);
    std::vector<Term> terms;
    CollectTerms(unknown, 1, terms, value);
    if (!terms.empty() && !terms[0].atom.same_as(unknown)) Separate(terms, value);
  }

  void AddDigit(Expr source, const Expr& value) {
    Expr weight = 1;
    while (const Binary* division = AsDivision(source)) {
      if (division->op == BinaryOp::kFloorDiv) weight = weight * division->b;
      source = division->a;
    }
    auto number = std::ranges::find_if(
        numbers_, [&](const Number& other) { return StructuralEqual(other.source, source); });
    if (number == numbers_.end()) number = numbers_.insert(number, {source});
    auto is_same = [&](const Expr& other) { return StructuralEqual(other, weight); };
    if (std::ranges::any_of(number->weights, is_same)) return;
    number->weights.push_back(weight);
    number->value = number->value + value * weight;
  }

  /// Moves the known terms over to `value`.
  void CollectTerms(const Expr& expr, const Expr& coefficient, std::vector<Term>& terms,
                    Expr& value) {
    const auto* binary = expr.As<Binary>();
    if (IsKnown(expr)) {
      value = value - Substitute(expr, solutions_) * coefficient;
    } else if (binary && (binary->op == BinaryOp::kAdd || binary->op == BinaryOp::kSub)) {
      CollectTerms(binary->a, coefficient, terms, value);
      CollectTerms(binary->b, binary->op == BinaryOp::kAdd ? coefficient : -coefficient, terms,
                   value);
    } else if (binary && binary->op == BinaryOp::kMul && analyzer_.IsInvariant(binary->b, 0)) {
      CollectTerms(binary->a, coefficient * binary->b, terms, value);
    } else if (binary && binary->op == BinaryOp::kMul && analyzer_.IsInvariant(binary->a, 0)) {
      CollectTerms(binary->b, coefficient * binary->a, terms, value);
    } else {
      terms.push_back({expr, coefficient});
    }
  }

  void Separate(std::vector<Term> terms, Expr value) {
    std::ranges::stable_sort(terms, std::greater(), [](const Term& term) {
      return std::abs(Magnitude(term.coefficient));
    });
    std::vector<Expr> starts;
    for (const Term& term : terms) {
      std::optional<arith::Interval> range = analyzer_.Relax(term.atom, 0);
      if (!range) return;
      starts.push_back(Magnitude(term.coefficient) < 0 ? range->max : range->min);
      value = value - starts.back() * term.coefficient;
    }
    for (size_t position = 0; position < terms.size(); ++position) {
      const auto& [atom, coefficient] = terms[position];
      const bool falls = Magnitude(coefficient) < 0;
      const Expr weight = falls ? -coefficient : coefficient;
      Solve(atom, falls ? starts[position] - value / weight : starts[position] + value / weight);
      value = value % weight;
    }
  }

  const IndexMap& map_;
  arith::AccessAnalyzer& analyzer_;
  VarMap solutions_;
  std::vector<Number> numbers_;
};

}  // namespace

std::vector<Expr> IndexMap::operator()(const std::vector<Expr>& values) const {
  VarMap substitution;
  for (size_t axis = 0; axis < indices.size(); ++axis) substitution[indices[axis]] = values[axis];
  return Substitute(results, substitution);
}

std::optional<std::vector<Expr>> MapShape(const IndexMap& map, const std::vector<Expr>& shape) {
  Domain domain(map.indices, shape);
  std::vector<Expr> mapped;
  for (const Expr& result : map.results) {
    std::optional<arith::Interval> range = domain.analyzer->Relax(result, 0);
    if (arith::Bounds bounds = domain.analyzer->BoundsOf(result); !range && bounds.IsFinite()) {
      range = {bounds.min, bounds.max};
    }
    if (!range || !domain.analyzer->IsAtMost(0, range->min)) return std::nullopt;
    // The shape may be empty, which the domain's analyzer takes it not to be.
    const Expr extent = arith::Simplify(range->max + 1);
    mapped.push_back(arith::CanProve(extent >= 0) ? extent : Max(extent, 0));
  }
  return mapped;
}

std::optional<Inverse> Invert(const IndexMap& map, const std::vector<Expr>& shape) {
  std::optional<std::vector<Expr>> mapped = MapShape(map, shape);
  if (!mapped) return std::nullopt;
  IndexMap inverse;
  for (size_t axis = 0; axis < mapped->size(); ++axis)
    inverse.indices.emplace_back(Text("v", axis));
  Domain domain(map.indices, shape);
  inverse.results = Guesser(map, *domain.analyzer).Guess(inverse.indices);
  const std::vector<Expr> there_and_back = inverse(map.results);
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    if (!domain.analyzer->CanProveEqual(there_and_back[axis], map.indices[axis])) {
      return std::nullopt;
    }
  }

  Domain image(inverse.indices, *mapped);
  for (Expr& result : inverse.results) result = image.analyzer->Simplify(result);
  Expr is_used = BoolConst(true);
  if (!arith::CanProveEqual(Product(shape), Product(*mapped))) {
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      is_used = is_used && 0 <= inverse.results[axis] && inverse.results[axis] < shape[axis];
    }
    const std::vector<Expr> back_and_there = map(inverse.results);
    for (size_t axis = 0; axis < mapped->size(); ++axis) {
      is_used = is_used && Equal(back_and_there[axis], inverse.indices[axis]);
    }
  }
  return Inverse{*mapped, inverse, image.analyzer->Simplify(!is_used)};
}

}  // namespace tvm::schedule
