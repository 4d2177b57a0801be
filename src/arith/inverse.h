#pragma once

#include <vector>

#include "arith/access.h"

namespace tvm::arith {

/// Says which loops an element gives away. Entry `d` is true if, whenever `a` and `b` touch the
/// same element while their first `fixed` loops agree, shared loop `d` agrees too.
///
/// Each access's indices are solved for its loops, by undoing splits and fusions: from
/// `C[i0 * 8 + i1]` follows `i0 = x // 8`. A loop agrees if both solutions are the same function.
std::vector<bool> PinnedLoops(const Access& a, const Access& b, size_t fixed);

/// The same for the loops of one access, when `values` rather than its indices are equal.
std::vector<bool> PinnedLoops(const Access& access, const std::vector<tir::Expr>& values,
                              size_t fixed);

}  // namespace tvm::arith
