#pragma once

#include <optional>
#include <vector>

#include "te/definition.h"

namespace tvm::kernels {

/// One axis in the place of two, if `exprs` use them only in addresses that step along `outer` as
/// they would past the end of `inner`. Then `exprs` are rewritten to use it.
std::optional<te::Axis> MergePair(const te::Axis& outer, const te::Axis& inner,
                                  const std::vector<tir::Expr*>& exprs);

/// Merges all the neighbours that it can, so that a position needs few divisions.
std::vector<te::Axis> MergeAxes(const std::vector<te::Axis>& axes,
                                const std::vector<tir::Expr*>& exprs);

}  // namespace tvm::kernels
