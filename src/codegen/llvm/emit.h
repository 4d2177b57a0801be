#pragma once

#include <llvm-c/Types.h>

#include "codegen/program.h"

namespace tvm::codegen {

/// Adds the program's routines to a module that holds the prelude.
void EmitProgram(const Program& program, LLVMModuleRef module);

}  // namespace tvm::codegen
