// Each series here is a minimax fit for relative error. `Min` and `Max` pass NaN on, and so does
// every function.

#include <limits>
#include <numbers>

#include "lower/math/functions.h"

namespace tvm::lower::math {
namespace {

using namespace tir;

constexpr int kFractionBits = 23;

Expr Clamp(const Formula& f, const Expr& value, double low, double high) {
  return Min(Max(value, f.Number(low)), f.Number(high));
}

/// The integer n that is nearest to `value * scale`, and 2^(n + offset).
std::pair<Expr, Expr> NearestPower(Formula& f, const Expr& value, double scale, int offset) {
  // Floats near this are whole numbers, so adding it rounds, and leaves the power's exponent
  // field in the sum's lowest bits.
  Expr rounder = f.Number(0x1.8p23 + f.exponent_bias() + offset);
  Expr sum = f.Bind("rounded", MulAdd(value, f.Number(scale), rounder));
  return {f.Bind("n", sum - rounder),
          f.Bind("power", f.FromBits(ShiftLeft(f.Bits(sum), kFractionBits)))};
}

}  // namespace

/// 2^(n - 1) * 2 exp(r), where x = n ln 2 + r. Halving the power lets n reach 128, the last
/// binade, and makes it exactly zero at n = -126, so there is no test for either end.
Expr FastExp(Formula& f, const Expr& x) {
  // 2 exp(r) for |r| <= ln(2) / 2.
  const Series kSeries = {
      {2, 0x1.fffff6p+0, 0x1.fffdc6p-1, 0x1.555a7cp-2, 0x1.573a2ap-4, 0x1.0fa21ap-6}, {}};
  Expr clamped = f.Bind("clamped", Clamp(f, x, -87.25, 89));
  auto [n, power] = NearestPower(f, clamped, std::numbers::log2e, -1);
  Expr r = f.Bind("r", MulAdd(n, -f.Ln2().low, MulAdd(n, -f.Ln2().high, clamped)));
  return f.Polynomial(kSeries, r) * power;
}

/// n ln 2 + log(1 + t), where x = 2^n (1 + t).
Expr FastLog(Formula& f, const Expr& x) {
  constexpr int kSqrtHalfBits = 0x3f3504f3;
  // (log(1 + t) - t) / t^2 for sqrt(1/2) <= 1 + t <= sqrt(2).
  const Series kSeries = {{-0x1.fffffap-2, 0x1.5556f2p-2, -0x1.0004acp-2, 0x1.98d32ap-3,
                           -0x1.535b18p-3, 0x1.317fa6p-3, -0x1.250e42p-3, 0x1.65f792p-4},
                          {}};
  // A subnormal is scaled up, and its exponent field then goes below zero.
  Expr scaled = f.Bits(x * f.Number(1 << kFractionBits)) - (kFractionBits << kFractionBits);
  Expr bits = f.Bind(
      "bits", MakeSelect(x < f.Number(std::numeric_limits<float>::min()), scaled, f.Bits(x)));
  Expr n = f.Bind("n", ShiftRight(bits - kSqrtHalfBits, kFractionBits));
  Expr t = f.Bind("t", f.FromBits(bits - ShiftLeft(n, kFractionBits)) - f.Number(1));
  Expr result =
      MulAdd(f.ToFloat(n), f.Number(std::numbers::ln2), MulAdd(t * t, f.Polynomial(kSeries, t), t));
  Expr not_positive = MakeSelect(Equal(x, f.Number(0)), -f.Infinity(), f.NotANumber());
  return MakeSelect(x > f.Number(0), MakeSelect(x < f.Infinity(), result, x), not_positive);
}

/// e / (e + 2), where e = exp(2 |x|) - 1. That rounds to 1 before the clamp, and never above it.
Expr FastTanh(Formula& f, const Expr& x) {
  // (exp(2 r) - 1) / r for |r| <= ln(2) / 4.
  const Series kSeries = {
      {2, 0x1.fffffep+0, 0x1.5554b4p+0, 0x1.5556f2p-1, 0x1.12253ep-2, 0x1.6b9c48p-4}, {}};
  Expr magnitude = f.Bind("magnitude", Min(Abs(x), f.Number(10)));
  auto [n, power] = NearestPower(f, magnitude, 2 * std::numbers::log2e, 0);
  Expr r = f.Bind("r", MulAdd(n, f.Number(-std::numbers::ln2 / 2), magnitude));
  Expr e = f.Bind("e", MulAdd(power * r, f.Polynomial(kSeries, r), power - f.Number(1)));
  Expr sign = f.Bits(x) & std::numeric_limits<int32_t>::min();
  return f.FromBits(f.Bits(e / (e + f.Number(2))) | sign);
}

/// v / (1 + v), where 1 + v = 1 / erfc |x| is the eighth power of a polynomial. Near 1 only the
/// division's rounding counts, which matters to GELU, as that adds 1 to a result near -1.
Expr FastErf(Formula& f, const Expr& x) {
  // From here on erf rounds to 1.
  constexpr double kLargest = 3.92;
  constexpr int kPower = 8;
  // kPower (erfc(x)^(-1 / kPower) - 1) / x for x <= kLargest.
  const Series kSeries = {
      {0x1.20dd76p+0, 0x1.6eb0f4p-1, 0x1.922404p-3, 0x1.b8a044p-6, 0x1.638e20p-7, 0x1.e0f444p-10,
       0x1.bb0b8ep-12, -0x1.4db56cp-14, 0x1.70ad3ep-15},
      {}};
  Expr magnitude = f.Bind("magnitude", Min(Abs(x), f.Number(kLargest)));
  Expr v = f.Bind("v", magnitude * f.Polynomial(kSeries, magnitude));
  // Each step squares the root 1 + v / n, without ever adding the 1.
  for (int n = kPower; n > 1; n /= 2) v = f.Bind("v", MulAdd(v * f.Number(0.5 / n), v, v));
  Expr sign = f.Bits(x) & std::numeric_limits<int32_t>::min();
  return f.FromBits(f.Bits(v / (v + f.Number(1))) | sign);
}

}  // namespace tvm::lower::math
