#pragma once

#include "kernels/gpu/gemm_config.h"

// A model of what a tiled product needs, and of how long it takes.

namespace tvm::kernels::gpu {

/// Whether a block stays within the GPU's threads and shared memory, and a thread within its
/// registers.
bool Fits(const GemmConfig& config, const MatrixProduct& product, const target::GpuFacts& gpu);

/// About how many cycles pass until the last block is done. The config fits.
double EstimateCycles(const GemmConfig& config, const MatrixProduct& product,
                      const target::GpuFacts& gpu);

}  // namespace tvm::kernels::gpu
