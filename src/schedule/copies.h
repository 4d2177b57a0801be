#pragma once

#include "schedule/step.h"

// Places the block that copies between a buffer and its cache, and allocates the cache. In `body`,
// the blocks that are to use the cache already do. The copy's axes are the cache's dimensions.

namespace tvm::schedule {

/// Fills what is read of the cache, as far out as the buffer's writers allow.
tir::Stmt CopyIn(const Step& step, const tir::Stmt& body, const tir::Block& copy,
                 const tir::Buffer& buffer, const tir::Buffer& cache);

/// Stores what is written of the cache, as far out as the readers of both allow.
tir::Stmt CopyOut(const Step& step, const tir::Stmt& body, const tir::Block& copy,
                  const tir::Buffer& buffer, const tir::Buffer& cache);

}  // namespace tvm::schedule
