#pragma once

#include "tir/stmt.h"

namespace tvm::lower {

/// Binds each piece of integer arithmetic that is computed in several places, just inside the last
/// of the variables that it uses. Unrolled code then differs only in its offsets. Only what cannot
/// trap is moved, so a division by a variable stays where it is.
tir::Stmt NameCommonIndices(const tir::Stmt& body);

}  // namespace tvm::lower
