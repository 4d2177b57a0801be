#pragma once

#include "lower/math/formula.h"

// The math functions, as formulas. Each takes variables, and agrees with C about infinities, NaN
// and signed zeros. docs/semantics.md gives the error bounds.

namespace tvm::lower::math {

// activations.cc: the four that models spend time in. They take only float32, and give up an ULP
// or two for speed.
Expr FastExp(Formula& f, const Expr& x);
Expr FastLog(Formula& f, const Expr& x);
Expr FastTanh(Formula& f, const Expr& x);
Expr FastErf(Formula& f, const Expr& x);

// exponential.cc
Expr Exp(Formula& f, const Expr& x);
/// The low part may be as large as a leading half leaves it.
Expr WideExp(Formula& f, const Wide& x);
Expr Sinh(Formula& f, const Expr& x);
Expr Cosh(Formula& f, const Expr& x);
Expr Tanh(Formula& f, const Expr& x);
/// Only for float64.
Expr Erf(Formula& f, const Expr& x);

// logarithm.cc
Expr Log(Formula& f, const Expr& x);
Expr Asinh(Formula& f, const Expr& x);
Expr Acosh(Formula& f, const Expr& x);
Expr Atanh(Formula& f, const Expr& x);
Expr Pow(Formula& f, const Expr& x, const Expr& y);

// trigonometric.cc
Expr Sin(Formula& f, const Expr& x);
Expr Cos(Formula& f, const Expr& x);
Expr Tan(Formula& f, const Expr& x);

// inverse_trigonometric.cc
Expr Asin(Formula& f, const Expr& x);
Expr Acos(Formula& f, const Expr& x);
Expr Atan(Formula& f, const Expr& x);

// remainder.cc
/// C's `fmod`, which is exact. Its result needs none of codegen's further expansions.
Expr Remainder(Formula& f, const Expr& x, const Expr& y);

}  // namespace tvm::lower::math
