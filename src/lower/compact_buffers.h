#pragma once

#include <functional>

#include "tir/function.h"

namespace tvm::lower {

/// Sinks each allocation to the innermost loop that holds all of its uses and carries none of its
/// values across iterations, and shrinks it to the part that is touched there. A scheduled cache
/// thus becomes a tile of constant size, which can live in registers. Runs while there are blocks,
/// and leaves a function without any alone: whoever wrote that one chose its buffers.
tir::PrimFunc CompactBuffers(const tir::PrimFunc& func);

/// Only the shrinking, of the buffers that `picks` accepts. A shared buffer keeps what all threads
/// touch.
tir::Stmt ShrinkAllocations(const tir::Stmt& body,
                            const std::function<bool(const tir::Buffer&)>& picks);

bool HasBlocks(const tir::Stmt& stmt);

}  // namespace tvm::lower
