#include <cmath>
#include <numbers>

#include "lower/math/functions.h"

namespace tvm::lower::math {
namespace {

using namespace tir;

/// (exp(r) - 1 - r) / r^2 for |r| <= ln(2) / 2.
const Series kExpSeries = {
    {0x1p-1, 0x1.555556p-3, 0x1.5554e8p-5, 0x1.1110ep-7, 0x1.6d44b2p-10, 0x1.a12652p-13},
    {0x1.0000000000002p-1, 0x1.5555555555557p-3, 0x1.55555555545ccp-5, 0x1.1111111110085p-7,
     0x1.6c16c171b771p-10, 0x1.a01a01ac16f76p-13, 0x1.a019e702b5f36p-16, 0x1.71de019d031e7p-19,
     0x1.281c02e8d0b53p-22, 0x1.af4f1ddf981a8p-26, 0x1.98cff15ddff65p-30}};
/// erf(x) / x, in x^2 <= 1.
const Series kErfSeries = {
    {},
    {0x1.20dd750429b6dp+0, -0x1.812746b0379c1p-2, 0x1.ce2f21a040f66p-4, -0x1.b82ce31203772p-6,
     0x1.565bccfa44156p-8, -0x1.c02db0665e53dp-11, 0x1.f9a2be4f731a1p-14, -0x1.f4ca838adb73bp-17,
     0x1.b981d78881a5dp-20, -0x1.5c131500d3f88p-23, 0x1.d76af6ca49787p-27, -0x1.ac9585a44fe29p-31}};
/// erfc(x) exp(x^2), in (x - 3) / (x + 3) for 1 <= x <= 6.
const Series kErfcSeries = {
    {},
    {0x1.6e9827d229d2dp-3, -0x1.4e102b9cf8512p-2, 0x1.f6ff20410599bp-3, -0x1.336ffbef08cbbp-3,
     0x1.258b13b0139fep-4, -0x1.8fa58eb5bd68fp-6, 0x1.17c838fea5806p-8, 0x1.73101ea8fe252p-11,
     -0x1.39085a31b18abp-11, 0x1.7b9fc8eb630e9p-15, 0x1.0cb1db32e0c9fp-14, -0x1.af2329d757293p-17,
     -0x1.0cb4611cc29f6p-17, 0x1.0f9a79cee3e31p-19, 0x1.57a5fe2b9b75ep-20}};

/// From here on, exp(-x) is too small to change exp(x), or 1 the sum with exp(2 x).
constexpr double kOneSided = 20;

/// Beyond this either way, the exponential is infinite or zero even when halved.
Expr Limit(const Formula& f) { return f.Number(f.is_float32() ? 110 : 750); }

/// An exponential as 2^n (1 + r + tail).
struct Reduced {
  Expr n;
  Expr r;
  Expr tail;
};

/// For an x within `Limit`.
Reduced Reduce(Formula& f, const Wide& x) {
  // Floats near this are whole numbers, so adding it rounds, and leaves n in the lowest bits.
  Expr rounder = f.Number(std::ldexp(1.5, f.fraction_bits()));
  Expr sum = f.Bind("rounded", MulAdd(x.high + x.low, f.Number(std::numbers::log2e), rounder));
  Expr minus_n = f.Bind("minus_n", rounder - sum);
  auto [r, error] = f.ExactSum(f.Bind("high", MulAdd(minus_n, f.Ln2().high, x.high)),
                               f.Bind("low", MulAdd(minus_n, f.Ln2().low, x.low)));
  return {f.Bind("n", f.Bits(sum) - f.Bits(rounder)), r,
          f.Bind("tail", MulAdd(r, MulAdd(r, f.Polynomial(kExpSeries, r), error), error))};
}

/// The exponential times 2^shift. Only the last sum rounds by much, so an exact power stays exact.
Expr Assemble(Formula& f, const Reduced& parts, int shift) {
  auto [sum, error] = f.ExactSum(f.Number(1), parts.r);
  return f.Scale(sum + (error + parts.tail), parts.n + shift);
}

/// The exponential minus 1, where it is finite.
Expr MinusOne(Formula& f, const Reduced& parts) {
  Expr power = f.Bind("power", f.PowerOfTwo(parts.n));
  return f.Bind("minus_one",
                MulAdd(power, parts.tail, MulAdd(power, parts.r, power - f.Number(1))));
}

Reduced ReduceMagnitude(Formula& f, const Expr& x, const Expr& limit) {
  return Reduce(f, {f.Bind("magnitude", Min(Abs(x), limit)), f.Number(0)});
}

}  // namespace

Expr Exp(Formula& f, const Expr& x) { return WideExp(f, {x, f.Number(0)}); }

Expr WideExp(Formula& f, const Wide& x) {
  Expr high = f.Bind("clamped", Min(Max(x.high, -Limit(f)), Limit(f)));
  Expr low = f.Bind("low", MakeSelect(Equal(high, x.high), x.low, f.Number(0)));
  return Assemble(f, Reduce(f, {high, low}), 0);
}

/// (e + e / (e + 1)) / 2, where e = exp(|x|) - 1.
Expr Sinh(Formula& f, const Expr& x) {
  Reduced parts = ReduceMagnitude(f, x, Limit(f));
  Expr e = MinusOne(f, parts);
  Expr small = (e + e / (e + f.Number(1))) * f.Number(0.5);
  Expr large = Assemble(f, parts, -1);
  return f.FlipSign(MakeSelect(Abs(x) < f.Number(kOneSided), small, large), x);
}

Expr Cosh(Formula& f, const Expr& x) {
  Expr half = f.Bind("half", Assemble(f, ReduceMagnitude(f, x, Limit(f)), -1));
  return half + f.Number(0.25) / half;
}

/// e / (e + 2), where e = exp(2 |x|) - 1.
Expr Tanh(Formula& f, const Expr& x) {
  Expr e = MinusOne(f, ReduceMagnitude(f, x + x, f.Number(2 * kOneSided)));
  return f.FlipSign(e / (e + f.Number(2)), x);
}

Expr Erf(Formula& f, const Expr& x) {
  Expr magnitude = f.Bind("magnitude", Min(Abs(x), f.Number(6)));
  Expr square = f.Bind("square", magnitude * magnitude);
  Expr t = f.Bind("t", (magnitude - f.Number(3)) / (magnitude + f.Number(3)));
  Expr gaussian = Assemble(f, Reduce(f, {-square, f.Number(0)}), 0);
  return f.FlipSign(
      MakeSelect(magnitude < f.Number(1), magnitude * f.Polynomial(kErfSeries, square),
                 f.Number(1) - gaussian * f.Polynomial(kErfcSeries, t)),
      x);
}

}  // namespace tvm::lower::math
