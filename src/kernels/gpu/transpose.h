#pragma once

#include <optional>
#include <vector>

#include "kernels/draft.h"
#include "target/target.h"

namespace tvm::kernels::gpu {

/// The kernel that stores `value` at `destination`, which is contiguous along the last of `axes`,
/// if parts of `value` are contiguous along another. A block reads a square of those parts into
/// shared memory along that axis and stores along the last, so that both are coalesced.
std::optional<Draft> Transpose(const std::vector<te::Axis>& axes, const tir::Expr& value,
                               const tir::Expr& destination, const target::GpuFacts& gpu);

}  // namespace tvm::kernels::gpu
