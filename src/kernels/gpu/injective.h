#pragma once

#include "kernels/draft.h"
#include "target/target.h"

namespace tvm::kernels::gpu {

/// The rule for a computation of one stage: neighbouring threads store neighbouring vectors of the
/// output, and what lies across them in memory is read through shared memory.
Draft Injective(const Computation& computation, const target::GpuFacts& gpu);

}  // namespace tvm::kernels::gpu
