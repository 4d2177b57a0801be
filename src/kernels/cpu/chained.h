#pragma once

#include "kernels/cpu/chain_config.h"
#include "kernels/draft.h"

namespace tvm::kernels::cpu {

/// A chain, one line at a time. A task keeps only the lines of the product that lie under its
/// windows, and one line of their results for the projection, so neither leaves its core.
Draft Chained(const Computation& computation, const WindowChain& chain, const ChainConfig& config,
              const target::CpuFacts& cpu);

}  // namespace tvm::kernels::cpu
