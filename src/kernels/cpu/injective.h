#pragma once

#include "kernels/draft.h"
#include "target/target.h"

namespace tvm::kernels::cpu {

/// The rule for a computation of one stage: loops in the order of the output's storage, threads
/// outside and vectors inside.
Draft Injective(const Computation& computation, const target::CpuFacts& cpu);

}  // namespace tvm::kernels::cpu
