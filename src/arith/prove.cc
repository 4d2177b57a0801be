#include "arith/prove.h"

#include <algorithm>

namespace tvm::arith {
namespace {

/// Enough for a guard over a few tiled axes with symbolic extents.
constexpr int kMaxSteps = 96;

/// Eliminates atoms, the latest first, by putting in the limit that makes the value least. Limits
/// only mention earlier atoms, so this ends at a constant.
class Prover {
 public:
  explicit Prover(const Facts& facts) : facts_(facts) {}

  bool NonNegative(const Polynomial& value) {
    if (value.lost() || --steps_ < 0) return false;
    Bounds bounds = facts_.BoundsOf(value);
    if (bounds.min >= 0) return true;
    if (bounds.max < 0 || !KnowsMoreThanBounds(value)) return false;
    return ByInequality(value) || ByLimit(value);
  }

 private:
  bool KnowsMoreThanBounds(const Polynomial& value) const {
    if (!facts_.inequalities().empty()) return true;
    return std::any_of(value.terms().begin(), value.terms().end(), [&](const Term& term) {
      if (term.monomial.degree() != 1) return term.monomial.degree() > 1;
      const Atom& atom = facts_[term.monomial.atoms()[0]];
      return atom.lower || atom.upper || !atom.expr.defined();
    });
  }

  /// Cancels the leading term against an inequality that has it with the same sign.
  bool ByInequality(const Polynomial& value) {
    const Term& leading = value.leading();
    int64_t sign = leading.coefficient > 0 ? 1 : -1;
    for (const Polynomial& known : facts_.inequalities()) {
      int64_t coefficient = known.CoefficientOf(leading.monomial);
      if (coefficient == 0 || (coefficient > 0) != (sign > 0)) continue;
      Polynomial scale = Polynomial(coefficient) * sign;
      // An integer is not negative if `scale` times it is greater than `-scale`.
      Polynomial rest = (value + 1) * scale - 1 - known * leading.coefficient * sign;
      bool makes_progress = known.leading().monomial == leading.monomial;
      if (makes_progress ? NonNegative(rest) : facts_.BoundsOf(rest).min >= 0) return true;
    }
    return false;
  }

  bool ByLimit(const Polynomial& value) {
    AtomId id = value.leading().monomial.atoms()[0];
    const Atom& atom = facts_[id];
    Division parts = LongDivide(value, Polynomial::Of(id));
    const Polynomial& factor = parts.quotient;
    auto holds_at = [&](const Polynomial& limit) {
      return NonNegative(factor * limit + parts.remainder);
    };
    bool rising = NonNegative(factor);
    if (!rising && !NonNegative(0 - factor)) {
      return atom.lower && atom.lower == atom.upper && holds_at(*atom.lower);
    }

    switch (atom.kind) {
      case Atom::kVariable:
      case Atom::kOpaque:
        if (const auto& limit = rising ? atom.lower : atom.upper; limit && holds_at(*limit)) {
          return true;
        }
        break;
      case Atom::kQuotient:
        if (facts_.BoundsOf(atom.b).min > 0) {
          // The quotient times b lies in (a - b, a].
          Polynomial scaled = rising ? atom.a - atom.b + 1 : atom.a;
          if (NonNegative(factor * scaled + (parts.remainder + 1) * atom.b - 1)) return true;
        }
        break;
      case Atom::kRemainder:
        if (!atom.quotient) break;
        if (!rising && !atom.b.AsConstant() && holds_at(atom.b - 1)) return true;
        if (HoldsAtBound(atom, rising, holds_at)) return true;
        return holds_at(atom.a - atom.b * *atom.quotient);
      case Atom::kMin:
      case Atom::kMax:
        bool either_may_be_worst = rising == (atom.kind == Atom::kMin);
        if (either_may_be_worst ? holds_at(atom.a) && holds_at(atom.b)
                                : holds_at(atom.a) || holds_at(atom.b)) {
          return true;
        }
        break;
    }
    return HoldsAtBound(atom, rising, holds_at);
  }

  template <typename Test>
  static bool HoldsAtBound(const Atom& atom, bool rising, const Test& holds_at) {
    const Bounds& bounds = atom.summary.bounds;
    return rising ? bounds.min != kNoMin && holds_at(bounds.min)
                  : bounds.max != kNoMax && holds_at(bounds.max);
  }

  const Facts& facts_;
  int steps_ = kMaxSteps;
};

}  // namespace

bool ProveNonNegative(const Facts& facts, const Polynomial& value) {
  return Prover(facts).NonNegative(value);
}

}  // namespace tvm::arith
