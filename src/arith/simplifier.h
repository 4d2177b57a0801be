#pragma once

#include <optional>

#include "arith/facts.h"
#include "ir/identity_map.h"

namespace tvm::arith {

/// Translates between expressions and polynomials. Scalar int64 arithmetic is read as a polynomial
/// and written back; expressions of other types keep their structure.
///
/// Sums and products are exact modulo 2^64, so they are regrouped even in data. Every other rule
/// needs the true value, so it only sees polynomials from `ReadValue`.
class Simplifier {
 public:
  Facts& facts() { return facts_; }

  tir::Expr Simplify(const tir::Expr& expr);
  /// A polynomial whose mathematical value is that of `index`. A sum that may wrap is one atom.
  Polynomial ReadValue(const tir::Expr& index);
  tir::Expr Write(const Polynomial& value) const;

  void BindRange(const tir::Var& var, const tir::Expr& min, const tir::Expr& extent);
  void BindValue(const tir::Var& var, const tir::Expr& value);
  void Assume(const tir::Expr& condition, bool truth);

 private:
  /// Results under one set of facts, so that a shared operand is simplified once and stays shared.
  using Memo = ir::IdentityMap<tir::Expr, tir::Expr>;

  /// Equal to `index` modulo 2^64.
  Polynomial Read(const tir::Expr& index);
  Polynomial ReadBinary(const tir::Binary& node);
  Polynomial ReadExtremum(Atom::Kind kind, Polynomial a, Polynomial b);
  Polynomial ReadOther(const tir::Expr& index);
  Polynomial Opaque(const tir::Expr& index);
  tir::Expr WriteAtom(AtomId id) const;

  tir::Expr Simplify(const tir::Expr& expr, Memo& memo);
  /// Simplifies the operands, and applies the rules that need no polynomial.
  tir::Expr SimplifyStructure(const tir::Expr& expr, Memo& memo);
  tir::Expr SimplifyCall(const tir::Expr& expr, Memo& memo);
  tir::Expr SimplifyBinary(const tir::Binary& node, Memo& memo);
  tir::Expr SimplifyComparison(const tir::Binary& node);
  tir::Expr SimplifyAssuming(const tir::Expr& condition, bool truth, const tir::Expr& expr);
  /// Whether `a <= b - gap` is proved.
  bool AtMost(const Polynomial& a, const Polynomial& b, int64_t gap = 0) const;

  Facts facts_;
};

}  // namespace tvm::arith
