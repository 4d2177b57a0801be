#pragma once

#include "arith/access.h"
#include "lower/gpu/grid.h"

namespace tvm::lower {

// These ask about accesses that were collected from the nest of a mapped `Grid`, while the first
// `fixed` loops agree, other than the grid's loops over threads.

/// The depth of the innermost loop along `axis` that the access was written in, or 0.
size_t ThreadLoopDepth(const arith::Access& access, size_t axis);

/// Whether two threads that touch one element, one by `a` and one by `b`, agree along all of
/// `asked`, given that they do along `given`.
bool AreSameThread(const arith::Access& a, const arith::Access& b, size_t fixed, Axes asked,
                   Axes given);

/// Whether one thread's `a` and another thread's `b` may touch one element, and one of them write.
bool IsHazard(const arith::Access& a, const arith::Access& b, size_t fixed);

}  // namespace tvm::lower
