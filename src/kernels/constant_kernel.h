#pragma once

#include "target/target.h"
#include "te/definition.h"

namespace tvm::kernels {

/// One self-contained kernel for a definition with static shapes and one output, as constants are
/// computed. Its parameters are the dense storage of each input and then of the output.
tir::PrimFunc ConstantKernel(const te::Definition& definition, const target::Target& target);

}  // namespace tvm::kernels
