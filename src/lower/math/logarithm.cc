#include <cmath>
#include <numbers>

#include "lower/math/functions.h"

namespace tvm::lower::math {
namespace {

using namespace tir;

/// (2 atanh(s) - 2 s) / s^3, in s^2 for |s| <= 3 - 2 sqrt(2).
const Series kAtanhSeries = {
    {0x1.555556p-1, 0x1.9999ecp-2, 0x1.245c4p-2, 0x1.ddcf66p-3},
    {0x1.5555555555555p-1, 0x1.9999999999a38p-2, 0x1.2492492476c8bp-2, 0x1.c71c720160332p-3,
     0x1.745cf9019656p-3, 0x1.3b1c35fbecd93p-3, 0x1.0fbe84f5caccap-3, 0x1.0c044ccf380aap-3}};

/// From here on, 1 changes neither x nor its square, which float32 still holds.
constexpr double kHuge = 0x1p60;

/// n ln 2 + 2 atanh(s), where x = 2^n m and s = (m - 1) / (m + 1). For a positive, finite x.
Wide WideLog(Formula& f, const Expr& x) {
  const int fraction_bits = f.fraction_bits();
  // A subnormal is scaled up, and its exponent field then goes below zero.
  Expr scaled = f.Bits(x * f.Number(std::ldexp(1, fraction_bits))) -
                (int64_t{fraction_bits} << fraction_bits);
  Expr bits = f.Bind("bits", MakeSelect(Equal(f.ExponentField(x), 0), scaled, f.Bits(x)));
  Expr exponent = f.Bind(
      "exponent", ShiftRight(bits - f.Bits(f.Number(std::numbers::sqrt2 / 2)), fraction_bits));
  Expr n = f.Bind("n", f.ToFloat(exponent));
  Expr excess =
      f.Bind("excess", f.FromBits(bits - ShiftLeft(exponent, fraction_bits)) - f.Number(1));

  // One step of long division. The products in its remainder are exact.
  Expr inverse = f.Bind("inverse", f.Number(1) / (excess + f.Number(2)));
  Expr s_high = f.Bind("s_high", f.LeadingHalf(excess * inverse));
  Expr twice = f.Bind("twice", s_high + s_high);
  Expr leading = f.Bind("leading", f.LeadingHalf(excess));
  Expr remainder = ((excess - twice) - s_high * leading) - s_high * (excess - leading);
  Expr s_low = f.Bind("s_low", remainder * inverse);

  Expr s = f.Bind("s", s_high + s_low);
  Expr square = f.Bind("square", MulAdd(s_high, s_high, s_low * (s_high + s)));
  Expr small =
      MulAdd(s * square, f.Polynomial(kAtanhSeries, square), MulAdd(n, f.Ln2().low, s_low + s_low));
  auto [sum, error] = f.ExactSum(f.Bind("octaves", n * f.Ln2().high), twice);
  return {sum, f.Bind("low", error + small)};
}

/// log(x) + correction, for a small correction.
Expr CorrectedLog(Formula& f, const Expr& x, const Expr& correction) {
  auto [high, low] = WideLog(f, x);
  return MakeSelect(x > f.Number(0), MakeSelect(x < f.Infinity(), high + (low + correction), x),
                    MakeSelect(Equal(x, f.Number(0)), -f.Infinity(), f.NotANumber()));
}

Expr LogOfOnePlus(Formula& f, const Expr& value) {
  Expr x = f.Bind("x", value);
  Expr sum = f.Bind("sum", x + f.Number(1));
  return CorrectedLog(f, sum, (x - (sum - f.Number(1))) / sum);
}

/// log(2 x) for a huge x, and else log(1 + excess).
Expr InverseHyperbolic(Formula& f, const Expr& x, const Expr& excess) {
  Expr is_huge = f.Bind("is_huge", x > f.Number(kHuge));
  return LogOfOnePlus(f, MakeSelect(is_huge, x, excess)) +
         MakeSelect(is_huge, f.Number(std::numbers::ln2), f.Number(0));
}

/// It rounds by adding, since not every CPU has an instruction for that.
Expr IsWhole(Formula& f, const Expr& x) {
  Expr magnitude = f.Bind("magnitude", Abs(x));
  Expr rounder = f.Number(std::ldexp(1, f.fraction_bits()));
  return magnitude >= rounder || Equal((magnitude + rounder) - rounder, magnitude);
}

/// exp(y log x), for a positive, finite x.
Expr PowOfPositive(Formula& f, const Expr& x, const Expr& y) {
  // Any exponent this large gives 0, 1 or infinity, and it keeps the product finite.
  Expr exponent = f.Bind("y", Min(Max(y, f.Number(-0x1p100)), f.Number(0x1p100)));
  Expr y_high = f.Bind("y_high", f.LeadingHalf(exponent));
  Wide log = WideLog(f, x);
  Expr log_high = f.Bind("log_high", f.LeadingHalf(log.high + log.low));
  Expr log_low = (log.high - log_high) + log.low;
  return WideExp(f, {f.Bind("high", y_high * log_high),
                     f.Bind("low", MulAdd(exponent - y_high, log_high, exponent * log_low))});
}

}  // namespace

Expr Log(Formula& f, const Expr& x) { return CorrectedLog(f, x, f.Number(0)); }

Expr Asinh(Formula& f, const Expr& x) {
  Expr magnitude = f.Bind("magnitude", Abs(x));
  Expr square = f.Bind("square", x * x);
  Expr excess = magnitude + square / (Sqrt(square + f.Number(1)) + f.Number(1));
  return f.FlipSign(InverseHyperbolic(f, magnitude, excess), x);
}

Expr Acosh(Formula& f, const Expr& x) {
  Expr above = f.Bind("above", x - f.Number(1));
  Expr excess = above + Sqrt(MulAdd(above, above, above + above));
  return MakeSelect(x >= f.Number(1), InverseHyperbolic(f, x, excess), f.NotANumber());
}

Expr Atanh(Formula& f, const Expr& x) {
  Expr magnitude = f.Bind("magnitude", Abs(x));
  Expr excess = (magnitude + magnitude) / (f.Number(1) - magnitude);
  return f.FlipSign(LogOfOnePlus(f, excess) * f.Number(0.5), x);
}

Expr Pow(Formula& f, const Expr& x, const Expr& y) {
  Expr zero = f.Number(0);
  Expr magnitude = f.Bind("magnitude", Abs(x));
  Expr is_zero = f.Bind("is_zero", Equal(x, zero));
  Expr is_ordinary = f.Bind("is_ordinary", !is_zero && magnitude < f.Infinity());
  Expr is_whole = f.Bind("is_whole", IsWhole(f, y));
  Expr extreme = MakeSelect(NotEqual(is_zero, y < zero), zero, f.Infinity());
  Expr power = f.Bind("power", MakeSelect(is_ordinary, PowOfPositive(f, magnitude, y), extreme));
  Expr with_sign =
      MakeSelect(is_whole && !IsWhole(f, y * f.Number(0.5)), f.FlipSign(power, x), power);
  Expr is_undefined = NotEqual(x, x) || NotEqual(y, y) || (x < zero && is_ordinary && !is_whole);
  return MakeSelect(Equal(y, zero) || Equal(x, f.Number(1)), f.Number(1),
                    MakeSelect(is_undefined, f.NotANumber(), with_sign));
}

}  // namespace tvm::lower::math
