#include "kernels/winograd_transform.h"

#include <cmath>
#include <numbers>

#include "tir/op.h"

namespace tvm::kernels {

using tir::Expr;

namespace {

Expr ScaledPlus(double factor, const Expr& value, const Expr& addend) {
  if (factor == 1) return addend + value;
  if (factor == -1) return addend - value;
  return tir::MulAdd(tir::Const(value.dtype(), factor), value, addend);
}

/// The sum of every second value from `first` on, weighted by a polynomial whose last coefficient
/// is 1.
Expr EverySecond(const std::vector<double>& polynomial, const std::vector<Expr>& values,
                 size_t first) {
  Expr sum = values[first + 2 * (polynomial.size() - 1)];
  for (size_t i = 0; i + 1 < polynomial.size(); ++i)
    sum = ScaledPlus(polynomial[i], values[first + 2 * i], sum);
  return sum;
}

double ValueOf(const std::vector<double>& polynomial, double y) {
  double value = 0;
  for (auto coefficient = polynomial.rbegin(); coefficient != polynomial.rend(); ++coefficient)
    value = value * y + *coefficient;
  return value;
}

}  // namespace

WinogradTransform::WinogradTransform(int outputs, bool in_integers) : points_{1} {
  if (outputs == 4) {
    // The square roots round several times less than 1 and 2.
    points_ = in_integers ? std::vector{1.0, 2.0}
                          : std::vector{1 / std::numbers::sqrt2, std::numbers::sqrt2};
  }
  // The common denominator of the filter's weights.
  if (in_integers) scale_ = outputs == 4 ? 24 : 2;
}

WinogradTransform WinogradTransform::Nested() const {
  WinogradTransform nested = *this;
  nested.unused_points_.assign(points_.begin() + 1, points_.end());
  nested.points_.resize(1);
  return nested;
}

double WinogradTransform::DivisorAt(double point) const {
  double divisor = 1;
  for (double unused : unused_points_) divisor *= point * point - unused * unused;
  return divisor;
}

std::vector<double> WinogradTransform::Vanishing(double skipped) const {
  std::vector<double> polynomial{1};
  for (double point : points_) {
    if (point == skipped) continue;
    polynomial.insert(polynomial.begin(), 0);
    for (size_t i = 0; i + 1 < polynomial.size(); ++i)
      polynomial[i] -= point * point * polynomial[i + 1];
  }
  return polynomial;
}

std::vector<Expr> WinogradTransform::Input(tir::Builder& code,
                                           const std::vector<Expr>& inputs) const {
  std::vector<Expr> result{EverySecond(Vanishing(0), inputs, 0)};
  for (double point : points_) {
    Expr even = code.Bind("even", EverySecond(Vanishing(point), inputs, 2));
    Expr odd = code.Bind("odd", EverySecond(Vanishing(point), inputs, 1));
    result.push_back(ScaledPlus(point, odd, even));
    result.push_back(ScaledPlus(-point, odd, even));
  }
  result.push_back(EverySecond(Vanishing(0), inputs, 1));
  return result;
}

std::vector<Expr> WinogradTransform::Output(tir::Builder& code,
                                            const std::vector<Expr>& products) const {
  std::vector<Expr> result(outputs());
  result.front() = products.front() * tir::Const(products.front().dtype(), DivisorAt(0));
  result.back() = products.back() * tir::Const(products.back().dtype(), scale_);
  for (size_t pair = 0; pair < points_.size(); ++pair) {
    Expr sum = code.Bind("sum", products[1 + 2 * pair] + products[2 + 2 * pair]);
    Expr difference = code.Bind("difference", products[1 + 2 * pair] - products[2 + 2 * pair]);
    for (int i = 0; i < outputs(); ++i) {
      const Expr& term = i % 2 == 0 ? sum : difference;
      double factor = std::pow(points_[pair], i) * DivisorAt(points_[pair]);
      result[i] = result[i].defined() ? ScaledPlus(factor, term, result[i])
                                      : term * tir::Const(term.dtype(), factor);
    }
  }
  return result;
}

Expr WinogradTransform::FilterWeight(const Expr& product, int tap) const {
  std::vector<double> weights{tap == 0 ? scale_ / ValueOf(Vanishing(0), 0) : 0};
  for (double point : points_) {
    double norm = 2 * point * point * ValueOf(Vanishing(point), point * point);
    weights.push_back(scale_ * std::pow(point, tap) / norm);
    weights.push_back(scale_ * std::pow(-point, tap) / norm);
  }
  Expr weight = tir::Const(DataType::Float(64), tap == 2 ? 1 : 0);
  for (int i = 0; i < std::ssize(weights); ++i) {
    weight =
        tir::MakeSelect(tir::Equal(product, i), tir::Const(weight.dtype(), weights[i]), weight);
  }
  return weight;
}

Expr WinogradTransform::FactorOf(const Expr& product) const {
  if (unused_points_.empty()) return product;
  const int64_t skipped = 2 * std::ssize(unused_points_);
  auto along_line = [&](const Expr& i) {
    return tir::MakeSelect(i < products() - 1, i, i + skipped);
  };
  return along_line(product / products()) * (products() + skipped) +
         along_line(product % products());
}

}  // namespace tvm::kernels
