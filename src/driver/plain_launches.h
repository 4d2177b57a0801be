#pragma once

#include "target/target.h"
#include "tir/stmt.h"

namespace tvm::driver {

/// Makes serial statements run on a GPU. Each iteration of the outer loops that are sure to be
/// independent gets a thread, and what has no such loops runs in one. The host keeps calls of
/// packed functions, and a loop over steps that each have independent work.
tir::Stmt LaunchPlainLoops(const tir::Stmt& stmt, const target::Target& target);

}  // namespace tvm::driver
