#pragma once

#include "kernels/draft.h"
#include "target/target.h"

namespace tvm::kernels::gpu {

/// One launch for the body of an operator that is a procedure. If all its work is in a parallel
/// loop, or in a nest that stores each point in a place of its own, each iteration gets a thread.
/// Anything else runs in a single thread.
Draft Procedure(const tir::Stmt& body, const target::GpuFacts& gpu);

}  // namespace tvm::kernels::gpu
