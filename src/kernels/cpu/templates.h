#pragma once

#include "graph/type.h"
#include "kernels/draft.h"
#include "target/target.h"

namespace tvm::kernels::cpu {

/// The most specific template that fits a computation over storage, with the border of its output.
Draft ChooseTemplate(const Computation& computation, const graph::TensorType& output_type,
                     const target::Target& target);

/// How much faster one kernel for a chain of reductions is than one for each. Zero if there is
/// none.
double CyclesSavedByChain(const Computation& computation, const target::Target& target);

}  // namespace tvm::kernels::cpu
