#pragma once

#include "kernels/cpu/winograd_config.h"
#include "kernels/draft.h"

namespace tvm::kernels::cpu {

/// A 3x3 convolution with fewer multiplications. The image is cut into square patches. Each patch
/// and each filter is transformed, the channels are summed by one matrix product for each position
/// in the transformed patch, and the sums are transformed back and go through the epilogue.
Draft Winograd(const Computation& computation, const Convolution3x3& convolution,
               const WinogradConfig& config, const target::CpuFacts& cpu);

}  // namespace tvm::kernels::cpu
