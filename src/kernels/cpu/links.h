#pragma once

#include <cstddef>

#include "kernels/computation.h"

// A chain is a computation of several links. A link is two stages: a reduction and its epilogue.

namespace tvm::kernels::cpu {

/// The number of links, or 0 unless each stage reads no other but the one before it.
size_t CountLinks(const Computation& computation);

/// One link as a computation of its own. The link before it is its last input.
Computation LinkOf(const Computation& computation, size_t number);

/// The only load of `buffer` in `expr`, or null.
const tir::Load* OnlyLoadOf(const tir::Expr& expr, const tir::Buffer& buffer);

}  // namespace tvm::kernels::cpu
