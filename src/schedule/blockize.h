#pragma once

#include "schedule/step.h"

namespace tvm::schedule {

/// A block around `body`, to stand at the end of `path`. It has an axis for each loop on the way
/// there that `body` uses, which is a reduction axis if it feeds one at that end.
tir::Stmt BlockAround(const Step& step, const Path& path, const tir::Stmt& body,
                      const BlockRef& name);

}  // namespace tvm::schedule
