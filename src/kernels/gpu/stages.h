#pragma once

#include "kernels/computation.h"

// Changes which stages of a computation are stored.

namespace tvm::kernels::gpu {

/// With only the reductions and the last stage. The others are computed wherever they are read.
Computation WithStagesInlined(Computation computation);

/// Takes the first stage out of `computation`, and gives a computation that stores it in a flat
/// buffer, which `computation` then has as its last input.
Computation DetachFirstStage(Computation& computation);

}  // namespace tvm::kernels::gpu
