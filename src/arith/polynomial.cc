#include "arith/polynomial.h"

#include <algorithm>
#include <functional>

#include "support/checked.h"
#include "support/hash.h"

namespace tvm::arith {
namespace {

/// Multiplying out is exponential in the number of factors, and no index needs more terms.
constexpr size_t kMaxTerms = 64;

}  // namespace

std::optional<Monomial> Monomial::Times(const Monomial& other) const {
  if (other.degree_ == 0) return *this;
  Monomial product;
  product.degree_ = degree_ + other.degree_;
  if (product.degree_ > atoms_.size()) return std::nullopt;
  std::merge(atoms().begin(), atoms().end(), other.atoms().begin(), other.atoms().end(),
             product.atoms_.begin(), std::greater<>());
  return product;
}

std::optional<Monomial> Monomial::Over(const Monomial& other) const {
  Monomial quotient;
  size_t matched = 0;
  for (AtomId atom : atoms()) {
    if (matched < other.degree_ && other.atoms_[matched] == atom) {
      ++matched;
    } else {
      quotient.atoms_[quotient.degree_++] = atom;
    }
  }
  return matched == other.degree_ ? std::optional(quotient) : std::nullopt;
}

Monomial Monomial::CommonFactor(const Monomial& other) const {
  Monomial common;
  auto end = std::set_intersection(atoms().begin(), atoms().end(), other.atoms().begin(),
                                   other.atoms().end(), common.atoms_.begin(), std::greater<>());
  common.degree_ = end - common.atoms_.begin();
  return common;
}

std::optional<Term> Term::Over(const Term& other) const {
  if (coefficient % other.coefficient != 0) return std::nullopt;
  auto quotient = monomial.Over(other.monomial);
  if (!quotient) return std::nullopt;
  return Term{*quotient, coefficient / other.coefficient};
}

Polynomial::Polynomial(int64_t constant) : Polynomial(Term{{}, constant}) {}

Polynomial::Polynomial(const Term& term) {
  if (term.coefficient != 0) terms_.push_back(term);
}

Polynomial Polynomial::Lost() {
  Polynomial result;
  result.lost_ = true;
  return result;
}

int64_t Polynomial::CoefficientOf(const Monomial& monomial) const {
  for (const Term& term : terms_) {
    if (term.monomial == monomial) return term.coefficient;
  }
  return 0;
}

std::optional<int64_t> Polynomial::AsConstant() const {
  if (lost_) return std::nullopt;
  if (terms_.empty()) return 0;
  return leading().monomial.degree() == 0 ? std::optional(leading().coefficient) : std::nullopt;
}

std::optional<AtomId> Polynomial::AsAtom() const {
  if (terms_.size() != 1 || leading().coefficient != 1 || leading().monomial.degree() != 1) {
    return std::nullopt;
  }
  return leading().monomial.atoms()[0];
}

bool Polynomial::HasTerms(const Polynomial& part) const {
  return !part.lost_ && std::all_of(part.terms_.begin(), part.terms_.end(), [&](const Term& term) {
    return term.monomial.degree() == 0 || CoefficientOf(term.monomial) == term.coefficient;
  });
}

uint64_t Polynomial::Hash() const {
  uint64_t hash = 0;
  for (const Term& term : terms_) {
    hash = HashCombine(hash, term.coefficient);
    for (AtomId atom : term.monomial.atoms()) hash = HashCombine(hash, atom);
  }
  return hash;
}

Polynomial Polynomial::PlusMultiple(const Term& factor, const Polynomial& other) const {
  if (lost_ || other.lost_) return Lost();
  Polynomial sum;
  sum.terms_.reserve(terms_.size() + other.terms_.size());
  auto next = terms_.begin();
  for (const Term& term : other.terms_) {
    auto monomial = term.monomial.Times(factor.monomial);
    auto coefficient = TryMultiply(term.coefficient, factor.coefficient);
    if (!monomial || !coefficient) return Lost();
    while (next != terms_.end() && next->monomial < *monomial) sum.terms_.push_back(*next++);
    if (next != terms_.end() && next->monomial == *monomial) {
      coefficient = TryAdd(*coefficient, (next++)->coefficient);
      if (!coefficient) return Lost();
    }
    if (*coefficient != 0) sum.terms_.push_back({*monomial, *coefficient});
  }
  sum.terms_.insert(sum.terms_.end(), next, terms_.end());
  return sum.terms_.size() > kMaxTerms ? Lost() : std::move(sum);
}

Polynomial operator+(const Polynomial& a, const Polynomial& b) {
  return a.PlusMultiple({{}, 1}, b);
}

Polynomial operator-(const Polynomial& a, const Polynomial& b) {
  return a.PlusMultiple({{}, -1}, b);
}

Polynomial operator*(const Polynomial& a, const Polynomial& b) {
  if (a.lost_ || b.lost_) return Polynomial::Lost();
  Polynomial product;
  for (const Term& term : b.terms_) product = product.PlusMultiple(term, a);
  return product;
}

Division LongDivide(const Polynomial& dividend, const Polynomial& divisor) {
  if (divisor.leading().coefficient < 0) {
    Polynomial negated = 0 - divisor;
    if (negated.lost()) return {0, dividend};
    auto [quotient, remainder] = LongDivide(dividend, negated);
    quotient = 0 - quotient;
    return quotient.lost() ? Division{0, dividend} : Division{quotient, remainder};
  }
  Division result{0, dividend};
  for (size_t kept = 0; kept < result.remainder.terms().size();) {
    const Term& term = result.remainder.terms().rbegin()[static_cast<ptrdiff_t>(kept)];
    if (auto factor = term.Over(divisor.leading())) {
      result = {result.quotient + *factor, result.remainder - divisor * *factor};
      if (result.quotient.lost() || result.remainder.lost()) return {0, dividend};
    } else {
      ++kept;
    }
  }
  return result;
}

std::optional<Polynomial> DivideExactly(const Polynomial& dividend, const Polynomial& divisor) {
  if (divisor.terms().empty()) return std::nullopt;
  Division division = LongDivide(dividend, divisor);
  return division.remainder == 0 ? std::optional(division.quotient) : std::nullopt;
}

}  // namespace tvm::arith
