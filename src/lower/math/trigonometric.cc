#include <array>
#include <bit>
#include <cmath>
#include <numbers>

#include "lower/math/functions.h"

namespace tvm::lower::math {
namespace {

using namespace tir;

/// (sin(r) - r) / r^3, in r^2 for |r| <= pi / 4.
const Series kSineSeries = {{-0x1.555552p-3, 0x1.110c28p-7, -0x1.9ac95cp-13},
                            {-0x1.5555555555555p-3, 0x1.1111111110bb1p-7, -0x1.a01a019e8346p-13,
                             0x1.71de379607474p-19, -0x1.ae600a7a70c62p-26, 0x1.5e0ae8e372075p-33}};
/// (cos(r) - 1) / r^2, likewise.
const Series kCosineSeries = {
    {-0x1p-1, 0x1.55554cp-5, -0x1.6c0e08p-10, 0x1.9a6ed2p-16},
    {-0x1p-1, 0x1.5555555555551p-5, -0x1.6c16c16c15d74p-10, 0x1.a01a019de0a4bp-16,
     -0x1.27e4f8e4284e5p-22, 0x1.1eea7ec4753ap-29, -0x1.8ff99af71b40fp-37}};

/// The bits of 1 / (2 pi): a word before the point, and all after it that a float64 can need.
constexpr std::array<uint64_t, 20> kTurnsPerRadian = {0,
                                                      0x28be60db9391054a,
                                                      0x7f09d5f47d4d3770,
                                                      0x36d8a5664f10e410,
                                                      0x7f9458eaf7aef158,
                                                      0x6dc91b8e909374b8,
                                                      0x01924bba82746487,
                                                      0x3f877ac72c4a69cf,
                                                      0xba208d7d4baed121,
                                                      0x3a671c09ad17df90,
                                                      0x4e64758e60d4ce7d,
                                                      0x272117e2ef7e4a0e,
                                                      0xc7fe25fff7816603,
                                                      0xfbcbc462d6829b47,
                                                      0xdb4d9fb3c9f2c26d,
                                                      0xd3d18fd9a797fa8b,
                                                      0x5d49eeb1faf97c5e,
                                                      0xcf41ce7de294a4ba,
                                                      0x9afed7ec47e35742,
                                                      0x1580cc11bf1edaea};

/// Three words of 1 / (2 pi), from the bit at `position`. Selects stand in for a table, which a
/// vector could not read and a GPU would keep in memory.
std::array<Expr, 3> Window(Formula& f, const Expr& position) {
  const int width = f.width();
  const size_t last_start = (f.exponent_bias() + 1 - f.fraction_bits() + width) / width;
  std::vector<Expr> words;
  for (size_t bit = 0; words.size() < last_start + 4; bit += width) {
    // A float32's words are halves of these, and start half a word later.
    const size_t start = bit + 64 - width;
    const uint64_t word = kTurnsPerRadian[start / 64] << (start % 64) >> (64 - width);
    words.push_back(IntConst(f.unsigned_type(), static_cast<int64_t>(word)));
  }
  for (size_t step = std::bit_floor(last_start); step > 0; step /= 2) {
    Expr skips = f.Bind("skips", NotEqual(position & static_cast<int64_t>(step * width), 0));
    for (size_t index = 0; index < step + 3 && index + step < words.size(); ++index) {
      words[index] = f.Bind("word", MakeSelect(skips, words[index + step], words[index]));
    }
  }
  Expr shift = f.Bind("shift", position & (width - 1));
  std::array<Expr, 3> window;
  for (size_t index = 0; index < window.size(); ++index) {
    Expr next = ShiftRight(ShiftRight(words[index + 1], 1), shift ^ (width - 1));
    window[index] = f.Bind("window", ShiftLeft(words[index], shift) | next);
  }
  return window;
}

/// The upper word of the product of a significand and a word.
Expr MultiplyHigh(Formula& f, const Expr& significand, const Expr& word) {
  const int half = f.width() / 2;
  const Expr mask = (int64_t{1} << half) - 1;
  Expr upper = ShiftRight(significand, half);
  Expr lower = significand & mask;
  Expr cross = f.Bind("cross", lower * ShiftRight(word, half));
  Expr middle = upper * (word & mask) + (cross & mask) + ShiftRight(lower * (word & mask), half);
  return upper * ShiftRight(word, half) + ShiftRight(cross, half) + ShiftRight(middle, half);
}

/// The fraction of a turn that an angle of at least 1/2 makes, in two words. Bits of 1 / (2 pi)
/// before the window add only whole turns, and those after it too little to matter.
std::array<Expr, 2> Turns(Formula& f, const Expr& angle) {
  Expr exponent = f.ExponentField(angle) - (f.exponent_bias() + f.fraction_bits() - f.width());
  auto window = Window(f, f.Bind("position", Reinterpret(f.unsigned_type(), Max(exponent, 0))));
  Expr digits = f.Bind("digits", Reinterpret(f.unsigned_type(), f.Significand(angle)));
  Expr middle = f.Bind("middle", digits * window[1]);
  Expr low = f.Bind("low", middle + MultiplyHigh(f, digits, window[2]));
  Expr carry = CastTo(f.unsigned_type(), low < middle);
  return {f.Bind("high", digits * window[0] + MultiplyHigh(f, digits, window[1]) + carry), low};
}

/// A fraction of a quarter turn in two words, of which the first is signed, in radians.
Expr Radians(Formula& f, const Expr& high, const Expr& low) {
  const int width = f.width();
  // The magnitude's words add up without cancelling.
  Expr sign = f.Bind("sign", ShiftRight(high, width - 1));
  Expr first = f.Bind("first", high ^ sign);
  Expr second = ShiftRight(low ^ Reinterpret(f.unsigned_type(), sign), 1);
  Expr spare = first & ((int64_t{1} << (width - 1 - f.fraction_bits())) - 1);
  Expr exact = f.Bind("exact", f.ToFloat(first - spare));
  Expr rest = MulAdd(f.ToFloat(Reinterpret(f.signed_type(), second)),
                     f.Number(std::ldexp(1, 1 - width)), f.ToFloat(spare));
  Expr leading = f.Bind("leading", f.LeadingHalf(exact));
  Expr small =
      MulAdd((exact - leading) + rest, f.Number(std::numbers::pi / 2), leading * f.HalfPi().low);
  return f.FlipSign(MulAdd(leading, f.HalfPi().high, small) * f.Number(std::ldexp(1, -width)),
                    high);
}

/// |x| as a number of quarter turns, with the sine and cosine of what is left.
struct Angle {
  Expr quadrant;
  Expr sine;
  Expr cosine;
};

Angle Reduce(Formula& f, const Expr& x) {
  const int width = f.width();
  Expr magnitude = f.Bind("magnitude", Abs(x));
  auto [high, low] = Turns(f, magnitude);
  Expr quadrant = ShiftRight(high + (int64_t{1} << (width - 3)), width - 2);
  Expr fraction = Reinterpret(f.signed_type(), ShiftLeft(high, 2) | ShiftRight(low, width - 2));
  Expr reduced = Radians(f, f.Bind("fraction", fraction), ShiftLeft(low, 2));
  Expr is_small = f.Bind("is_small", magnitude < f.Number(std::numbers::pi / 4));
  Expr r = f.Bind("r", MakeSelect(is_small, magnitude,
                                  MakeSelect(magnitude < f.Infinity(), reduced, f.NotANumber())));
  Expr square = f.Bind("square", r * r);
  return {f.Bind("quadrant", MakeSelect(is_small, IntConst(f.unsigned_type(), 0), quadrant)),
          f.Bind("sine", MulAdd(r * square, f.Polynomial(kSineSeries, square), r)),
          f.Bind("cosine", MulAdd(square, f.Polynomial(kCosineSeries, square), f.Number(1)))};
}

Expr IsOdd(const Expr& quadrant) { return NotEqual(quadrant & 1, 0); }

/// The sine of the angle plus some quarter turns.
Expr SineAfter(const Formula& f, const Angle& angle, int quarter_turns) {
  Expr quadrant = angle.quadrant + quarter_turns;
  return f.FlipSign(MakeSelect(IsOdd(quadrant), angle.cosine, angle.sine),
                    ShiftLeft(quadrant, f.width() - 2));
}

}  // namespace

Expr Sin(Formula& f, const Expr& x) { return f.FlipSign(SineAfter(f, Reduce(f, x), 0), x); }

Expr Cos(Formula& f, const Expr& x) { return SineAfter(f, Reduce(f, x), 1); }

Expr Tan(Formula& f, const Expr& x) {
  Angle angle = Reduce(f, x);
  return f.FlipSign(SineAfter(f, angle, 0) / SineAfter(f, angle, 1), x);
}

}  // namespace tvm::lower::math
