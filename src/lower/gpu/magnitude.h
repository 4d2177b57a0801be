#pragma once

#include <map>
#include <vector>

#include "tir/expr.h"

namespace tvm::lower {

/// A bound that is not negative: a polynomial with positive coefficients, in numbered sizes that
/// are at least 1. It may be infinite.
class Magnitude {
 public:
  Magnitude(double constant = 0);  // NOLINT: a constant is a magnitude
  static Magnitude OfSize(size_t number);

  friend Magnitude operator+(Magnitude a, const Magnitude& b);
  friend Magnitude operator*(const Magnitude& a, const Magnitude& b);
  /// At least as great as each.
  friend Magnitude Larger(Magnitude a, const Magnitude& b);
  /// At least the quotient by `divisor`, which has one term.
  Magnitude Over(const Magnitude& divisor) const;
  /// At least the greater of 0 and one less.
  Magnitude Preceding() const;

  bool IsConstant() const;
  /// Its value, given that of each size.
  double At(const std::vector<double>& sizes) const;
  /// The same as a float64 expression, which cannot overflow as integers would.
  tir::Expr At(const std::vector<tir::Expr>& sizes) const;

 private:
  /// The coefficient of each product of sizes, whose numbers are in order.
  std::map<std::vector<size_t>, double> terms_;
};

}  // namespace tvm::lower
