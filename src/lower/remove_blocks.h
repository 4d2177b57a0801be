#pragma once

#include "tir/function.h"

namespace tvm::lower {

/// Replaces each block by its body under its predicate, after its init under a test that every
/// reduction axis is 0.
tir::PrimFunc RemoveBlocks(const tir::PrimFunc& func);
/// Only those that hold other blocks. It comes first, since analyses tell what a loop does from the
/// axes of the innermost block.
tir::PrimFunc RemoveOuterBlocks(const tir::PrimFunc& func);

}  // namespace tvm::lower
