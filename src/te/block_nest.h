#pragma once

#include <string>
#include <vector>

#include "te/definition.h"

namespace tvm::te {

/// The stage's own axes, each with its dimension.
std::vector<Axis> OutputAxes(const Stage& stage);

/// A block's init runs in the reduction's first iteration, so there must be one. This makes each of
/// the stage's reduction axes run at least once, and gives the condition that none was empty.
tir::Expr RunAtLeastOnce(Stage& stage);

/// A loop for each of the stage's axes, around a block. `init`, which may be undefined, and `body`
/// are written over those axes.
tir::Stmt BlockNest(const std::string& name, const Stage& stage, const tir::Stmt& init,
                    const tir::Stmt& body);

}  // namespace tvm::te
