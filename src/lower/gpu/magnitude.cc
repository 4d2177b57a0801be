#include "lower/gpu/magnitude.h"

#include <algorithm>
#include <iterator>
#include <limits>

#include "tir/op.h"

namespace tvm::lower {
namespace {

/// No index of a real kernel has more, and products of sums would grow without end.
constexpr size_t kMostTerms = 64;

}  // namespace

Magnitude::Magnitude(double constant) {
  if (constant > 0) terms_[{}] = constant;
}

Magnitude Magnitude::OfSize(size_t number) {
  Magnitude size;
  size.terms_[{number}] = 1;
  return size;
}

Magnitude operator+(Magnitude a, const Magnitude& b) {
  for (const auto& [sizes, coefficient] : b.terms_) a.terms_[sizes] += coefficient;
  return a;
}

Magnitude operator*(const Magnitude& a, const Magnitude& b) {
  Magnitude product;
  for (const auto& [left, x] : a.terms_) {
    for (const auto& [right, y] : b.terms_) {
      std::vector<size_t> sizes;
      std::ranges::merge(left, right, std::back_inserter(sizes));
      if (sizes.size() > kMostTerms) return std::numeric_limits<double>::infinity();
      product.terms_[sizes] += x * y;
    }
  }
  return product.terms_.size() > kMostTerms ? std::numeric_limits<double>::infinity() : product;
}

Magnitude Larger(Magnitude a, const Magnitude& b) {
  for (const auto& [sizes, coefficient] : b.terms_) {
    a.terms_[sizes] = std::max(a.terms_[sizes], coefficient);
  }
  return a;
}

Magnitude Magnitude::Over(const Magnitude& divisor) const {
  const auto& [divisor_sizes, factor] = *divisor.terms_.begin();
  Magnitude quotient;
  for (const auto& [sizes, coefficient] : terms_) {
    std::vector<size_t> rest;
    std::ranges::set_difference(sizes, divisor_sizes, std::back_inserter(rest));
    quotient.terms_[rest] += coefficient / factor;
  }
  return quotient;
}

Magnitude Magnitude::Preceding() const {
  Magnitude less = *this;
  if (const auto constant = less.terms_.find({}); constant != less.terms_.end()) {
    constant->second -= 1;
    if (constant->second <= 0) less.terms_.erase(constant);
  }
  return less;
}

bool Magnitude::IsConstant() const { return terms_.empty() || terms_.rbegin()->first.empty(); }

double Magnitude::At(const std::vector<double>& sizes) const {
  double sum = 0;
  for (const auto& [numbers, coefficient] : terms_) {
    double product = coefficient;
    for (size_t number : numbers) product *= sizes[number];
    sum += product;
  }
  return sum;
}

tir::Expr Magnitude::At(const std::vector<tir::Expr>& sizes) const {
  const DataType real = DataType::Float(64);
  tir::Expr sum;
  for (const auto& [numbers, coefficient] : terms_) {
    tir::Expr product = tir::Const(real, coefficient);
    for (size_t number : numbers) product = product * sizes[number];
    sum = sum.defined() ? sum + product : product;
  }
  return sum.defined() ? sum : tir::Const(real, 0);
}

}  // namespace tvm::lower
