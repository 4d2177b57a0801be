#include "lower/math/formula.h"

#include <cmath>
#include <numbers>

namespace tvm::lower::math {

using namespace tir;

Expr Formula::NotANumber() const { return Number(std::nan("")); }

Wide Formula::Ln2() const {
  if (is_float32()) return {Number(0x1.62e4p-1), Number(std::numbers::ln2 - 0x1.62e4p-1)};
  return {Number(0x1.62e42fefa38p-1), Number(0x1.ef35793c7673p-45)};
}

Wide Formula::HalfPi() const {
  if (is_float32()) return {Number(0x1.92p0), Number(std::numbers::pi / 2 - 0x1.92p0)};
  return {Number(0x1.921fb5p0), Number(0x1.110b4611a6263p-26)};
}

Expr Formula::ExponentField(const Expr& magnitude) const {
  return ShiftRight(Bits(magnitude), fraction_bits());
}

Expr Formula::Significand(const Expr& magnitude) const {
  return Bits(magnitude) - ShiftLeft(Max(ExponentField(magnitude), 1) - 1, fraction_bits());
}

Expr Formula::FlipSign(const Expr& value, const Expr& bits) const {
  return FromBits(Bits(value) ^ (Reinterpret(signed_type(), bits) & Lowest(signed_type())));
}

Expr Formula::LeadingHalf(const Expr& value) const {
  return FromBits(Bits(value) & -(int64_t{1} << (fraction_bits() / 2 + 1)));
}

Expr Formula::PowerOfTwo(const Expr& n) const {
  return FromBits(ShiftLeft(n + exponent_bias(), fraction_bits()));
}

Expr Formula::Scale(const Expr& value, const Expr& n) {
  Expr half = Bind("half", ShiftRight(n, 1));
  return value * PowerOfTwo(half) * PowerOfTwo(n - half);
}

Wide Formula::ExactSum(const Expr& larger, const Expr& smaller) {
  Expr sum = Bind("sum", larger + smaller);
  return {sum, Bind("error", (larger - sum) + smaller)};
}

Expr Formula::Polynomial(const Series& series, const Expr& at) const {
  const std::vector<double>& coefficients = is_float32() ? series.float32 : series.float64;
  Expr sum = Number(coefficients.back());
  for (size_t power = coefficients.size() - 1; power-- > 0;) {
    sum = MulAdd(sum, at, Number(coefficients[power]));
  }
  return sum;
}

}  // namespace tvm::lower::math
