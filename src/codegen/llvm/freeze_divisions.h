#pragma once

#include <llvm-c/Types.h>

namespace tvm::codegen {

/// Makes each quotient and remainder by a variable an opaque value. LLVM does not strength-reduce
/// an address that depends on one, for fear of moving the division to where it traps, so a register
/// tile of a symbolic shape would recompute its addresses in every step, and spill. This must come
/// after the optimizer, which would undo it.
void FreezeDivisions(LLVMModuleRef module);

}  // namespace tvm::codegen
