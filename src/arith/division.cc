#include "arith/division.h"

#include <algorithm>
#include <functional>
#include <numeric>

#include "arith/prove.h"

namespace tvm::arith {
namespace {

bool LiesBelow(const Facts& facts, const Polynomial& value, const Polynomial& limit) {
  return ProveNonNegative(facts, limit - 1 - value) && ProveNonNegative(facts, value);
}

Polynomial MakeAtom(Facts& facts, Atom::Kind kind, const Polynomial& a, const Polynomial& b,
                    std::optional<Polynomial> quotient = {}) {
  Summary x = facts.Summarize(a);
  Summary y = facts.Summarize(b);
  if (x.bounds.min < 0 && ProveNonNegative(facts, a)) x.bounds.min = 0;
  if (quotient) y.bounds.min = std::max<int64_t>(y.bounds.min, 1);
  Summary summary{kind == Atom::kQuotient ? x.bounds / y.bounds : x.bounds % y.bounds,
                  x.is_data || y.is_data, x.reads_memory || y.reads_memory};
  return facts.Intern(
      {.kind = kind, .summary = summary, .a = a, .b = b, .quotient = std::move(quotient)});
}

/// The factors that a divisor of one term shares with a term of the dividend, the largest first.
std::vector<Term> SharedFactors(const Facts& facts, const Polynomial& dividend,
                                const Term& divisor) {
  std::vector<Term> factors;
  for (const Term& term : dividend.terms()) {
    Term factor{term.monomial.CommonFactor(divisor.monomial),
                std::gcd(facts.MultipleOf(term), divisor.coefficient)};
    if (term.monomial.degree() > 0 && factor != Term{{}, 1}) factors.push_back(factor);
  }
  std::sort(factors.begin(), factors.end(), std::greater<>());
  factors.erase(std::unique(factors.begin(), factors.end()), factors.end());
  return factors;
}

/// With `low` in [0, g), `(high * g + low) / (c * g)` is `high / c`.
std::optional<Division> DropLowTerms(Facts& facts, const Polynomial& dividend,
                                     const Polynomial& divisor) {
  if (divisor.terms().size() != 1 || divisor.leading().coefficient < 0) return std::nullopt;
  for (const Term& factor : SharedFactors(facts, dividend, divisor.leading())) {
    Polynomial low;
    for (const Term& term : dividend.terms()) {
      if (term.monomial.degree() == 0 && factor.monomial.degree() == 0) {
        low = low + FloorModulo(term.coefficient, factor.coefficient);
      } else if (!Term{term.monomial, facts.MultipleOf(term)}.Over(factor)) {
        low = low + term;
      }
    }
    if (!LiesBelow(facts, low, factor)) continue;
    Polynomial high = dividend - low;
    if (auto reduced = DivideExactly(high, factor)) {
      auto [quotient, remainder] = FloorDivide(facts, *reduced, *divisor.leading().Over(factor));
      return Division{quotient, remainder * factor + low};
    }
    // The factor hides in the value of a variable.
    if (factor == divisor.leading()) {
      return Division{MakeAtom(facts, Atom::kQuotient, high, divisor), low};
    }
    if (low != 0) {
      auto [quotient, remainder] = FloorDivide(facts, high, divisor);
      return Division{quotient, remainder + low};
    }
  }
  return std::nullopt;
}

/// `x % (c * d) / c` is `x / c % d`, and `x % (c * d) % c` is `x % c`.
std::optional<Division> DivideRemainder(Facts& facts, const Polynomial& dividend,
                                        const Polynomial& divisor) {
  auto id = dividend.AsAtom();
  if (!id || !facts[*id].quotient) return std::nullopt;
  auto cofactor = DivideExactly(facts[*id].b, divisor);
  if (!cofactor) return std::nullopt;
  auto [quotient, remainder] = FloorDivide(facts, facts[*id].a, divisor);
  return Division{FloorDivide(facts, quotient, *cofactor).remainder, remainder};
}

/// `(x / c + y) / d` is `(x + y * c) / (c * d)`.
std::optional<Polynomial> MergeQuotients(Facts& facts, const Polynomial& dividend,
                                         const Polynomial& divisor) {
  if (facts.Summarize(dividend).is_data) return std::nullopt;
  for (const Term& term : dividend.terms()) {
    auto id = Polynomial(term).AsAtom();
    if (!id || facts[*id].kind != Atom::kQuotient) continue;
    const Atom& inner = facts[*id];
    if (!ProveNonNegative(facts, inner.b - 1)) continue;
    Polynomial numerator = inner.a + (dividend - term) * inner.b;
    Polynomial denominator = inner.b * divisor;
    if (facts.Summarize(numerator).is_data || facts.Summarize(denominator).is_data) continue;
    return FloorDivide(facts, numerator, denominator).quotient;
  }
  return std::nullopt;
}

/// Moves multiples of the divisor out of the dividend.
Division TakeOutMultiples(const Facts& facts, const Polynomial& dividend,
                          const Polynomial& divisor) {
  Division parts = LongDivide(dividend, divisor);
  auto take = [&](int64_t count) {
    return Division{parts.quotient + count, parts.remainder - divisor * count};
  };
  if (auto constant = divisor.AsConstant()) {
    parts = take(FloorDivide(parts.remainder.constant(), *constant));
    // Dividing is cheaper when the dividend is known not to be negative.
    int64_t least = facts.BoundsOf(parts.remainder).min;
    return -tir::Var::kMaxSize / 2 < least && least < 0 ? take(FloorDivide(least, *constant))
                                                        : parts;
  }
  if (parts.quotient == 0 || ProveNonNegative(facts, parts.remainder)) return parts;
  parts = take(-1);
  return ProveNonNegative(facts, parts.remainder) ? parts : Division{0, dividend};
}

/// The divisor is positive, and no multiple of it is left in the dividend.
Division DivideRest(Facts& facts, const Polynomial& dividend, const Polynomial& divisor) {
  if (LiesBelow(facts, dividend, divisor)) return {0, dividend};
  if (auto result = DropLowTerms(facts, dividend, divisor)) return *result;
  if (auto result = DivideRemainder(facts, dividend, divisor)) return *result;
  auto merged = MergeQuotients(facts, dividend, divisor);
  Polynomial quotient = merged ? *merged : MakeAtom(facts, Atom::kQuotient, dividend, divisor);
  if (quotient.AsConstant()) return {quotient, dividend - quotient * divisor};
  return {quotient, MakeAtom(facts, Atom::kRemainder, dividend, divisor, quotient)};
}

/// Joins `factor * (a % b)` with the matching multiple of `a / b`, or of a remainder of that.
std::optional<Polynomial> JoinRemainder(Facts& facts, const Polynomial& value, const Term& term,
                                        AtomId id) {
  const Atom& low = facts[id];
  Polynomial factor = *term.Over({Monomial(id), 1});
  auto replace = [&](const Polynomial& high, const Polynomial& whole) {
    return value - term - high * low.b * factor + whole * factor;
  };
  auto is_present = [&](const Polynomial& high) {
    return !high.AsConstant() && value.HasTerms(high * low.b * factor);
  };
  if (is_present(*low.quotient)) return replace(*low.quotient, low.a);
  for (const Term& other : value.terms()) {
    for (AtomId other_id : other.monomial.atoms()) {
      const Atom& middle = facts[other_id];
      if (other_id == id || !middle.quotient || middle.summary.is_data) continue;
      if (!is_present(Polynomial::Of(other_id))) continue;
      Polynomial high = FloorDivide(facts, *low.quotient, middle.b).remainder;
      Polynomial divisor = low.b * middle.b;
      if (high.AsAtom() == other_id && !facts.Summarize(divisor).is_data) {
        return replace(high, FloorDivide(facts, low.a, divisor).remainder);
      }
    }
  }
  return std::nullopt;
}

std::optional<Polynomial> JoinOnce(Facts& facts, const Polynomial& value) {
  for (const Term& term : value.terms()) {
    for (AtomId id : term.monomial.atoms()) {
      if (!facts[id].quotient) continue;
      auto joined = JoinRemainder(facts, value, term, id);
      if (joined && !joined->lost() && *joined != value) return joined;
    }
  }
  return std::nullopt;
}

}  // namespace

Division FloorDivide(Facts& facts, const Polynomial& dividend, const Polynomial& divisor) {
  if (divisor == 1) return {dividend, 0};
  if (divisor == 0 || dividend == 0) return {0, 0};
  bool positive = ProveNonNegative(facts, divisor - 1);
  if (positive && !divisor.AsConstant() && LiesBelow(facts, dividend, divisor)) {
    return {0, dividend};
  }
  bool is_index = !facts.Summarize(divisor).is_data && divisor.constant() <= tir::Var::kMaxSize;
  if (positive && is_index && facts.HasHeadroom(dividend)) {
    Division parts = TakeOutMultiples(facts, dividend, divisor);
    if (!parts.quotient.lost() && !parts.remainder.lost()) {
      auto [quotient, remainder] = DivideRest(facts, parts.remainder, divisor);
      quotient = quotient + parts.quotient;
      if (!quotient.lost() && !remainder.lost()) return {quotient, remainder};
    }
  }
  Polynomial quotient = MakeAtom(facts, Atom::kQuotient, dividend, divisor);
  // This holds for a divisor of 0 too.
  if (is_index && facts.HasHeadroom(dividend) && DivideExactly(dividend, divisor)) {
    return {quotient, 0};
  }
  return {quotient, MakeAtom(facts, Atom::kRemainder, dividend, divisor,
                             positive ? std::optional(quotient) : std::nullopt)};
}

Polynomial Rejoin(Facts& facts, Polynomial value) {
  // Each join undoes one split, and indices are not split more often than this.
  constexpr int kMaxJoins = 16;
  for (int joins = 0; joins < kMaxJoins; ++joins) {
    auto joined = JoinOnce(facts, value);
    if (!joined) break;
    value = *std::move(joined);
  }
  return value;
}

Bounds BoundsByFractions(const Facts& facts, Polynomial value) {
  // The original is (value + slack) / scale.
  Bounds slack{0, 0};
  Bounds scale{1, 1};
  auto is_fraction = [&](const Term& term) {
    if (term.monomial.degree() != 1) return false;
    const Atom& atom = facts[term.monomial.atoms()[0]];
    return atom.kind == Atom::kQuotient && atom.b.AsConstant().value_or(0) > 0;
  };
  while (true) {
    auto found = std::find_if(value.terms().rbegin(), value.terms().rend(), is_fraction);
    if (found == value.terms().rend()) break;
    Term term = *found;
    const Atom& quotient = facts[term.monomial.atoms()[0]];
    Bounds divisor = facts.BoundsOf(quotient.b);
    value = (value - term) * quotient.b + quotient.a * term.coefficient;
    slack = slack * divisor - Bounds{0, divisor.max - 1} * facts.BoundsOf(term.coefficient);
    scale = scale * divisor;
  }
  return scale.IsFinite() ? (facts.BoundsOf(value) + slack) / scale : Bounds{};
}

}  // namespace tvm::arith
