#pragma once

#include "tir/function.h"

namespace tvm::lower {

/// Rewrites integer divisions and shifts so that the machine's own instructions, which may trap or
/// give anything at the edges, give the results of docs/semantics.md. Simplification would undo it.
tir::PrimFunc LegalizeIntegers(const tir::PrimFunc& func);

}  // namespace tvm::lower
