// With x = a 2^i and y = b 2^j for integers a and b, the remainder is (a 2^(i - j) mod b) 2^j. The
// power comes from repeated squaring, so there is no loop over the difference of the exponents.

#include "lower/math/functions.h"

namespace tvm::lower::math {
namespace {

using namespace tir;

/// Arithmetic on signed residues. A product overflows, but floats estimate its quotient so well
/// that what is left fits in a word.
class Modulus {
 public:
  Modulus(Formula& f, const Expr& value)
      : f_(f),
        value_(f.Bind("modulus", value)),
        inverse_(f.Bind("inverse", f.Number(1) / f.ToFloat(value_))) {}

  /// A residue of a * b, which is at most a few times the modulus.
  Expr Multiply(const Expr& a, const Expr& b) {
    return LessMultiple(Wrapping(a) * Wrapping(b), f_.ToFloat(a) * f_.ToFloat(b));
  }

  /// A residue that is little more than half of the modulus either way.
  Expr Reduce(const Expr& value) {
    Expr a = f_.Bind("unreduced", value);
    return LessMultiple(Wrapping(a), f_.ToFloat(a));
  }

  Expr NotNegative(const Expr& reduced) {
    return MakeSelect(reduced < 0, reduced + value_, reduced);
  }

 private:
  Expr Wrapping(const Expr& integer) const { return Reinterpret(f_.unsigned_type(), integer); }

  Expr LessMultiple(const Expr& low_word, const Expr& estimate) {
    Expr quotient = CastTo(f_.signed_type(), MakeCall(Intrinsic::kRound, {estimate * inverse_}));
    return f_.Bind("residue",
                   Reinterpret(f_.signed_type(), low_word - Wrapping(quotient) * Wrapping(value_)));
  }

  Formula& f_;
  Expr value_;
  Expr inverse_;
};

}  // namespace

Expr Remainder(Formula& f, const Expr& x, const Expr& y) {
  Expr dividend = f.Bind("dividend", Abs(x));
  Expr divisor = f.Bind("divisor", Abs(y));
  Expr exponent = f.Bind("exponent", Max(f.ExponentField(divisor), 1));
  Expr difference = f.Bind("difference", Max(f.ExponentField(dividend) - exponent, 0));
  Modulus modulus(f, Max(f.Significand(divisor), 1));

  Expr power = IntConst(f.signed_type(), 1);
  for (int bit = f.width() - f.fraction_bits() - 2; bit >= 0; --bit) {
    Expr square = modulus.Multiply(power, power);
    power = modulus.Reduce(square * ((ShiftRight(difference, bit) & 1) + 1));
  }
  Expr residue = modulus.Reduce(modulus.Multiply(f.Bind("digits", f.Significand(dividend)), power));
  Expr remainder = f.Scale(f.ToFloat(modulus.NotNegative(residue)),
                           exponent - (f.exponent_bias() + f.fraction_bits()));
  Expr is_defined = dividend < f.Infinity() && divisor > f.Number(0);
  return MakeSelect(is_defined, MakeSelect(dividend < divisor, x, f.FlipSign(remainder, x)),
                    f.NotANumber());
}

}  // namespace tvm::lower::math
