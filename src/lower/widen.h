#pragma once

#include <optional>

#include "arith/analyzer.h"
#include "tir/stmt.h"

namespace tvm::lower {

/// Runs `body` for each `lane` in [0, lanes) at once. What is the same in every lane stays scalar,
/// an index that is linear in the lane becomes a ramp, and a branch that differs between lanes
/// becomes a mask. Gives nothing if some statement has no vector form.
std::optional<tir::Stmt> Widen(arith::Analyzer& analyzer, const tir::Stmt& body,
                               const tir::Var& lane, int lanes);

}  // namespace tvm::lower
