#pragma once

#include <functional>

#include "tir/stmt.h"

namespace tvm::schedule {

/// Shrinks each allocation that `picks` accepts to the part that is touched inside it. A shared
/// buffer keeps what all threads touch.
tir::Stmt ShrinkAllocations(const tir::Stmt& body,
                            const std::function<bool(const tir::Buffer&)>& picks);

}  // namespace tvm::schedule
