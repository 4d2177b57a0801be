#pragma once

#include <vector>

#include "tir/builder.h"

namespace tvm::kernels {

/// Winograd's F(m, 3) in one dimension: m outputs of a three-tap filter from m + 2 products,
///
///   outputs = Output(Filter(taps) * Input(inputs)).
///
/// It evaluates polynomials at 0, at pairs of points p and -p, and at infinity, in that order.
class WinogradTransform {
 public:
  /// `outputs` is 2 or 4. In integers every weight is whole, and the outputs are `scale` times too
  /// large.
  explicit WinogradTransform(int outputs, bool in_integers = false);

  /// F(2,3) on the first pair of this one's points, which reads this one's transformed filters.
  WinogradTransform Nested() const;

  int scale() const { return scale_; }
  int outputs() const { return 2 * static_cast<int>(points_.size()); }
  int products() const { return outputs() + 2; }

  std::vector<tir::Expr> Input(tir::Builder& code, const std::vector<tir::Expr>& inputs) const;
  std::vector<tir::Expr> Output(tir::Builder& code, const std::vector<tir::Expr>& products) const;
  /// The weight, as a float64, of tap `tap` in the filter's share of product number `product`.
  tir::Expr FilterWeight(const tir::Expr& product, int tap) const;
  /// In two dimensions, where a product finds its factor in the transformed filter. Both count row
  /// by row, and one past the last product is one past the last factor.
  tir::Expr FactorOf(const tir::Expr& product) const;

 private:
  /// The coefficients, lowest first, of the product of (y - p * p) over the points but `skipped`.
  std::vector<double> Vanishing(double skipped) const;
  /// What the unused points have divided the filter's factor at `point` by.
  double DivisorAt(double point) const;

  std::vector<double> points_;  ///< The positive ones.
  /// Likewise those that only the filters have.
  std::vector<double> unused_points_;
  int scale_ = 1;
};

}  // namespace tvm::kernels
