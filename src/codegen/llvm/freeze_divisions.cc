#include "codegen/llvm/freeze_divisions.h"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

namespace tvm::codegen {

void FreezeDivisions(LLVMModuleRef module) {
  for (llvm::Function& function : *llvm::unwrap(module)) {
    for (llvm::Instruction& division : llvm::instructions(function)) {
      if (!division.isIntDivRem() || llvm::isa<llvm::Constant>(division.getOperand(1))) continue;
      auto* frozen = new llvm::FreezeInst(&division, "", std::next(division.getIterator()));
      division.replaceUsesWithIf(frozen, [&](llvm::Use& use) { return use.getUser() != frozen; });
    }
  }
}

}  // namespace tvm::codegen
