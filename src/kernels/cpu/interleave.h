#pragma once

#include <optional>
#include <vector>

#include "target/target.h"
#include "te/definition.h"
#include "tir/stmt.h"

namespace tvm::kernels::cpu {

/// Stores `value` to `destination`, a load, at each point of `axes`, if the last of those is too
/// short for vectors and the one before it reads in sequence. Vectors run along that one, and are
/// interleaved in registers. So it is in a channel or pixel shuffle, a repeat and a stack.
std::optional<tir::Stmt> Interleave(const std::vector<te::Axis>& axes, const tir::Expr& value,
                                    const tir::Expr& destination, const target::CpuFacts& cpu);

}  // namespace tvm::kernels::cpu
