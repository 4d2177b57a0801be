#pragma once

#include "tir/function.h"

namespace tvm::lower {

/// Sinks each allocation to the innermost loop that holds all of its uses and carries none of its
/// values across iterations, and shrinks it to the part that is touched there. A scheduled cache
/// thus becomes a tile of constant size, which can live in registers. Runs while there are blocks,
/// and leaves a function without any alone: whoever wrote that one chose its buffers.
tir::PrimFunc CompactBuffers(const tir::PrimFunc& func);

bool HasBlocks(const tir::Stmt& stmt);

}  // namespace tvm::lower
