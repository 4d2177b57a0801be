#pragma once

#include <optional>
#include <vector>

#include "kernels/contraction.h"

// A shuffle, a repeat or a reshape divides an axis by a constant. With one axis for the quotient
// and one for the remainder, addresses move by fixed steps again.

namespace tvm::kernels {

/// Whether each load in `expr` moves by a fixed step as `var` does.
bool ReadsEvenly(const tir::Expr& expr, const tir::Var& var);

/// `axes` with two in the place of the last, if `exprs` read unevenly along it and evenly along the
/// inner of those two. Then `exprs` are rewritten to use them.
std::optional<std::vector<te::Axis>> SplitLastAxis(const std::vector<te::Axis>& axes,
                                                   const std::vector<tir::Expr*>& exprs);

/// The same products, with the columns numbered in the order in which they are stored, if the
/// output deals neighbouring ones out to different places as a pixel shuffle does.
Contraction WithColumnsAsStored(Contraction contraction);

}  // namespace tvm::kernels
