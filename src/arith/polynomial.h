#pragma once

#include <array>
#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

namespace tvm::arith {

/// Names something that a polynomial does not look into. Atoms are numbered from 1 as they first
/// appear, so an atom comes after all that it is defined by.
using AtomId = int;

/// A product of atoms.
class Monomial {
 public:
  /// The empty product.
  Monomial() = default;
  explicit Monomial(AtomId atom) : atoms_{atom}, degree_(1) {}

  /// The latest first, with repeats.
  std::span<const AtomId> atoms() const { return {atoms_.data(), degree_}; }
  size_t degree() const { return degree_; }

  /// Nothing if the degree is too high.
  std::optional<Monomial> Times(const Monomial& other) const;
  /// Nothing unless `other` divides this.
  std::optional<Monomial> Over(const Monomial& other) const;
  Monomial CommonFactor(const Monomial& other) const;

  /// The lexicographic order, which multiplication preserves.
  // NOLINTNEXTLINE(modernize-use-nullptr): it mistakes the comparison with 0 for a pointer
  friend auto operator<=>(const Monomial&, const Monomial&) = default;

 private:
  std::array<AtomId, 8> atoms_{};
  size_t degree_ = 0;
};

struct Term {
  Monomial monomial;
  int64_t coefficient;

  /// Nothing unless `other`, whose coefficient is positive, divides this.
  std::optional<Term> Over(const Term& other) const;
  // NOLINTNEXTLINE(modernize-use-nullptr): it mistakes the comparison with 0 for a pointer
  friend auto operator<=>(const Term&, const Term&) = default;
};

/// A sum of terms over the mathematical integers. If a coefficient, a degree or the number of terms
/// outgrows the representation, the result is marked as lost, as is all that is computed from it.
class Polynomial {
 public:
  Polynomial() = default;
  Polynomial(int64_t constant);  // NOLINT: a constant is a polynomial
  Polynomial(const Term& term);  // NOLINT: and so is a term
  static Polynomial Of(AtomId atom) { return Term{Monomial(atom), 1}; }

  bool lost() const { return lost_; }
  /// In ascending order, none of them zero.
  const std::vector<Term>& terms() const { return terms_; }
  /// The term with the latest atom. The polynomial is not zero.
  const Term& leading() const { return terms_.back(); }
  int64_t CoefficientOf(const Monomial& monomial) const;
  int64_t constant() const { return CoefficientOf({}); }

  std::optional<int64_t> AsConstant() const;
  std::optional<AtomId> AsAtom() const;
  /// Whether every term of `part`, but for its constant, is a term of this.
  bool HasTerms(const Polynomial& part) const;
  uint64_t Hash() const;

  friend Polynomial operator+(const Polynomial& a, const Polynomial& b);
  friend Polynomial operator-(const Polynomial& a, const Polynomial& b);
  friend Polynomial operator*(const Polynomial& a, const Polynomial& b);
  friend bool operator==(const Polynomial&, const Polynomial&) = default;

 private:
  static Polynomial Lost();
  /// This plus `factor` times `other`.
  Polynomial PlusMultiple(const Term& factor, const Polynomial& other) const;

  std::vector<Term> terms_;
  bool lost_ = false;
};

struct Division {
  Polynomial quotient;
  Polynomial remainder;
};

/// Long division: `dividend` is `quotient * divisor + remainder`, and the divisor's leading term
/// divides no term of the remainder. The divisor is not zero.
Division LongDivide(const Polynomial& dividend, const Polynomial& divisor);
/// The quotient, if long division leaves no remainder.
std::optional<Polynomial> DivideExactly(const Polynomial& dividend, const Polynomial& divisor);

}  // namespace tvm::arith
