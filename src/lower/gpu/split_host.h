#pragma once

#include <functional>

#include "tir/function.h"

namespace tvm::lower {

/// Replaces each kernel by what `launch` makes of it. A kernel is an outermost loop over blocks or
/// threads, or allocation that is not global. It is passed as a function of all that it uses, with
/// its padding spelled out. Throws if the host would be left to touch a tensor.
tir::PrimFunc SplitHost(const tir::PrimFunc& func,
                        const std::function<tir::Stmt(const tir::PrimFunc& kernel)>& launch);

/// The buffers and then the variables that `stmt` uses but does not declare.
std::vector<tir::Param> InputsOf(const tir::Stmt& stmt);

/// `stmt` as a function of those, and of the variables in their shapes.
tir::PrimFunc AsFunction(const tir::Stmt& stmt);

}  // namespace tvm::lower
