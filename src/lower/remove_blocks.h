#pragma once

#include "tir/function.h"

namespace tvm::lower {

/// Replaces each block by its body under its predicate, after its init under a test that every
/// reduction axis is 0.
tir::PrimFunc RemoveBlocks(const tir::PrimFunc& func);
/// Leaves the blocks inside it.
tir::Stmt RemoveBlock(const tir::Block& block);

}  // namespace tvm::lower
