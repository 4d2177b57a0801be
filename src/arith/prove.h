#pragma once

#include "arith/facts.h"

namespace tvm::arith {

/// Whether the facts show that the mathematical value is never negative. The search is short, so
/// false only means that no proof was found.
bool ProveNonNegative(const Facts& facts, const Polynomial& value);

}  // namespace tvm::arith
