#pragma once

#include <deque>
#include <optional>
#include <utility>
#include <vector>

#include "arith/bounds.h"
#include "arith/polynomial.h"
#include "tir/expr.h"

namespace tvm::arith {

/// What is known of a value, short of its relation to others.
struct Summary {
  Bounds bounds;
  /// It is data, not an index, so arithmetic on it may wrap.
  bool is_data = false;
  /// It may be different after a store, so no fact about it lasts.
  bool reads_memory = false;
};

/// A value that is not a sum or a product.
struct Atom {
  enum Kind { kVariable, kOpaque, kQuotient, kRemainder, kMin, kMax };

  Kind kind;
  Summary summary;
  tir::Expr expr{};  ///< Of a variable or an opaque atom.
  Polynomial a{};    ///< The operands of the other kinds.
  Polynomial b{};
  /// Of a remainder whose divisor is positive: `a / b`, as far as it could be simplified.
  std::optional<Polynomial> quotient{};
  std::optional<Polynomial> lower{};  ///< A variable's symbolic limits, both inclusive.
  std::optional<Polynomial> upper{};
  int64_t multiple = 1;  ///< Divides every value.
};

/// The atoms met so far and the inequalities known to hold among them.
class Facts {
 public:
  /// Forgets, when it ends, all that was learnt while it lived. That includes atoms, so no
  /// polynomial may outlive the scope in which it was made.
  class Scope {
   public:
    explicit Scope(Facts& facts);
    ~Scope();
    Scope(const Scope&) = delete;
    Scope& operator=(const Scope&) = delete;

   private:
    Facts& facts_;
    size_t atoms_, inequalities_, conditions_, narrowings_;
  };

  const Atom& operator[](AtomId id) const { return atoms_[id - 1]; }
  /// The variable's latest declaration, or else a new one with the range that it carries.
  AtomId AtomOf(const tir::Var& var);
  /// Adds a variable, which hides any earlier declaration of it.
  void Declare(Atom variable);
  /// An atom that is not a variable, or the constant that it must be.
  Polynomial Intern(Atom atom);

  /// The bounds are those of the mathematical value, before any wrapping.
  Summary Summarize(const Polynomial& value) const;
  Bounds BoundsOf(const Polynomial& value) const { return Summarize(value).bounds; }
  /// A constant that divides every value of the term.
  int64_t MultipleOf(const Term& term) const;
  /// Whether the terms can be regrouped, and small constants added, with no risk of wrapping.
  bool HasHeadroom(const Polynomial& value) const;

  void AssumeNonNegative(const Polynomial& value);
  /// For conditions that are not inequalities. They are recognized only by their structure.
  void AssumeCondition(const tir::Expr& condition, bool truth);
  std::optional<bool> TruthOf(const tir::Expr& condition) const;
  /// Those that do not just narrow one atom. Each of them is not negative.
  const std::vector<Polynomial>& inequalities() const { return inequalities_; }

 private:
  AtomId Add(Atom atom, uint64_t hash);
  void Narrow(AtomId id, Bounds bounds);

  std::deque<Atom> atoms_;
  std::vector<uint64_t> hashes_;  ///< One for each atom. Scopes keep it short enough to scan.
  std::vector<Polynomial> inequalities_;
  std::vector<std::pair<tir::Expr, bool>> conditions_;
  std::vector<std::pair<AtomId, Bounds>> narrowings_;  ///< The bounds to restore.
};

}  // namespace tvm::arith
