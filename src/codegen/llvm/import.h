#pragma once

#include <string>

#include "codegen/llvm/machine.h"

namespace tvm::codegen {

/// Reads the text of LLVM IR, which a message calls `name`.
Owned<LLVMOpaqueModule> ParseModule(LLVMContextRef context, const std::string& text,
                                    const char* name);

/// Links the program's `imported_llvm` into the module, where the program has just been emitted.
/// Its calls then reach those functions, and nothing else does. Of two with one name, the first
/// counts.
void ImportFunctions(const Program& program, const target::Target& target, LLVMModuleRef module);

}  // namespace tvm::codegen
