#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>

#include "arith/bounds.h"
#include "tir/expr.h"

namespace tvm::arith {

class Simplifier;

/// Reasons about integer expressions, given what is known of their variables. Index arithmetic is
/// taken not to overflow, while data, which is all that comes from a load, wraps. Floats are only
/// changed in ways that keep every bit.
class Analyzer {
 public:
  Analyzer();
  ~Analyzer();

  /// From now on `var` lies in [min, min + extent). The limits may be symbolic. It follows that the
  /// extent is positive, so ask only about code that runs inside the loop.
  void Bind(const tir::Var& var, const tir::Expr& min, const tir::Expr& extent);
  /// From now on `var` has the bounds and divisors of `value`.
  void BindValue(const tir::Var& var, const tir::Expr& value);
  /// Runs `body` with `condition` taken as true.
  void Assuming(const tir::Expr& condition, const std::function<void()>& body);
  /// Runs `body`, and forgets all that was bound in it, as `Assuming` does.
  void Scoped(const std::function<void()>& body);

  /// An equal expression in a canonical form: a sum of products of variables and irreducible terms.
  /// It takes apart and rejoins floor divisions, so that Flatten(Unflatten(x)) is x again, with
  /// constant dimensions or with symbolic ones that are known to be positive.
  tir::Expr Simplify(const tir::Expr& expr);
  Bounds BoundsOf(const tir::Expr& expr);
  /// False also where it cannot tell.
  bool CanProve(const tir::Expr& condition);
  bool CanProveEqual(const tir::Expr& a, const tir::Expr& b);

  /// `s`, if `expr` is `s * var + rest` and neither `s` nor `rest` uses `var`.
  std::optional<tir::Expr> StrideOf(const tir::Expr& expr, const tir::Var& var);

 private:
  std::unique_ptr<Simplifier> simplifier_;
};

/// With no facts but the ranges that variables carry.
tir::Expr Simplify(const tir::Expr& expr);
bool CanProve(const tir::Expr& condition);
bool CanProveEqual(const tir::Expr& a, const tir::Expr& b);
/// `q`, if `a` is `q * b` as a polynomial. Unlike `a / b`, it does not ask whether `b` may be 0.
std::optional<tir::Expr> ExactQuotient(const tir::Expr& a, const tir::Expr& b);

}  // namespace tvm::arith
