#include <numbers>

#include "lower/math/functions.h"

namespace tvm::lower::math {
namespace {

using namespace tir;

/// (asin(s) - s) / s^3, in s^2 <= 1/4.
const Series kArcsineSeries = {
    {0x1.555554p-3, 0x1.33343p-4, 0x1.6d5bbap-5, 0x1.fd8da2p-6, 0x1.18f91ep-6, 0x1.13fed4p-5},
    {0x1.5555555555556p-3, 0x1.3333333332ecap-4, 0x1.6db6db6e31f13p-5, 0x1.f1c71c1db0623p-6,
     0x1.6e8bb1c8209a2p-6, 0x1.1c4d35cf95421p-6, 0x1.c9cf07674736ap-7, 0x1.782651caa6547p-7,
     0x1.52420b04b37bep-7, 0x1.65a9c4dfcf8b2p-8, 0x1.1d189408314eep-6, -0x1.e6aaa8a0a04ccp-7,
     0x1.d72b2bc8155f8p-6}};
/// (atan(t) - t) / t^3, in t^2 for |t| <= tan(pi / 8).
const Series kArctangentSeries = {
    {-0x1.555554p-2, 0x1.99973p-3, -0x1.242028p-3, 0x1.b80f24p-4, -0x1.0841e6p-4},
    {-0x1.5555555555555p-2, 0x1.9999999999349p-3, -0x1.2492492436016p-3, 0x1.c71c71852a359p-4,
     -0x1.745d0b25982f3p-4, 0x1.3b1262bf324fdp-4, -0x1.10fa73c8057afp-4, 0x1.dfe60585956a5p-5,
     -0x1.a09838b71a7cfp-5, 0x1.415ebcba15fd3p-5, -0x1.3a27dd63af0a7p-6}};

/// quarter_turns * pi / 2 + angle.
Expr AfterQuarterTurns(const Formula& f, const Expr& quarter_turns, const Expr& angle) {
  return MulAdd(quarter_turns, f.Number(std::numbers::pi / 2), angle);
}

/// asin(|x|) if `is_small`, and else acos(|x|), which is 2 asin(sqrt((1 - |x|) / 2)).
struct Arc {
  Expr is_small;
  Expr angle;
};

Arc NearerArc(Formula& f, const Expr& x) {
  Expr half = f.Number(0.5);
  Expr magnitude = f.Bind("magnitude", Abs(x));
  Expr is_small = f.Bind("is_small", magnitude <= half);
  Expr square = f.Bind("square", MakeSelect(is_small, x * x, half - half * magnitude));
  Expr root = MakeSelect(magnitude <= f.Number(1), Sqrt(square), f.NotANumber());
  Expr s = f.Bind("s", MakeSelect(is_small, magnitude, root * f.Number(2)));
  return {is_small, f.Bind("angle", MulAdd(s * square, f.Polynomial(kArcsineSeries, square), s))};
}

}  // namespace

Expr Asin(Formula& f, const Expr& x) {
  auto [is_small, angle] = NearerArc(f, x);
  return f.FlipSign(MakeSelect(is_small, angle, AfterQuarterTurns(f, f.Number(1), -angle)), x);
}

Expr Acos(Formula& f, const Expr& x) {
  auto [is_small, angle] = NearerArc(f, x);
  Expr with_sign = f.Bind("with_sign", f.FlipSign(angle, x));
  Expr turns =
      MakeSelect(is_small, f.Number(1), MakeSelect(x < f.Number(0), f.Number(2), f.Number(0)));
  return AfterQuarterTurns(f, turns, MakeSelect(is_small, -with_sign, with_sign));
}

/// Turns the vector (1, |x|) back by the nearest multiple of pi / 4.
Expr Atan(Formula& f, const Expr& x) {
  Expr one = f.Number(1);
  Expr magnitude = f.Bind("magnitude", Abs(x));
  Expr is_flat = f.Bind("is_flat", magnitude < f.Number(std::numbers::sqrt2 - 1));
  Expr is_steep = f.Bind("is_steep", magnitude > f.Number(std::numbers::sqrt2 + 1));
  Expr ratio = MakeSelect(is_steep, -one, magnitude - one) /
               MakeSelect(is_steep, magnitude, magnitude + one);
  Expr t = f.Bind("t", MakeSelect(is_flat, magnitude, ratio));
  Expr square = f.Bind("square", t * t);
  Expr angle = MulAdd(t * square, f.Polynomial(kArctangentSeries, square), t);
  Expr turns = MakeSelect(is_flat, f.Number(0), MakeSelect(is_steep, one, f.Number(0.5)));
  return f.FlipSign(AfterQuarterTurns(f, turns, angle), x);
}

}  // namespace tvm::lower::math
