#pragma once

#include "te/definition.h"

namespace tvm::te {

/// The inverse of `CreatePrimFunc`. The outputs are the parameters that the function writes, and
/// the inputs are its other buffers. Throws Unsupported unless each block stores one element at its
/// own axes. The loops around the blocks are not read.
Definition ReadDefinition(const tir::PrimFunc& func);

}  // namespace tvm::te
