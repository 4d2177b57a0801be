#pragma once

#include "arith/facts.h"

namespace tvm::arith {

/// Floor division and its remainder, with as little as possible left inside their atoms. Neither
/// operand wraps.
Division FloorDivide(Facts& facts, const Polynomial& dividend, const Polynomial& divisor);

/// Puts together what floor division took apart: `x / c * c + x % c` is `x`, and
/// `x / c % d * c + x % c` is `x % (c * d)`.
Polynomial Rejoin(Facts& facts, Polynomial value);

/// Bounds that take `x / c` to be a fraction that is less than 1 too small. They are finite where a
/// quotient cancels against its dividend, as in `x / 2 * 2 - x`.
Bounds BoundsByFractions(const Facts& facts, Polynomial value);

}  // namespace tvm::arith
