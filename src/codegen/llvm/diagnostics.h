#pragma once

#include <llvm-c/Core.h>

#include <string>

#include "codegen/llvm/machine.h"

namespace tvm::codegen {

/// Collects the errors that LLVM reports while it lives. Otherwise the first would end the process.
class Diagnostics {
 public:
  explicit Diagnostics(LLVMModuleRef module) : context_(LLVMGetModuleContext(module)) {
    LLVMContextSetDiagnosticHandler(context_, Collect, &errors_);
  }
  Diagnostics(const Diagnostics&) = delete;
  Diagnostics& operator=(const Diagnostics&) = delete;
  ~Diagnostics() { LLVMContextSetDiagnosticHandler(context_, nullptr, nullptr); }

  const std::string& errors() const { return errors_; }

 private:
  static void Collect(LLVMDiagnosticInfoRef info, void* errors) {
    if (LLVMGetDiagInfoSeverity(info) != LLVMDSError) return;
    *static_cast<std::string*>(errors) += TakeMessage(LLVMGetDiagInfoDescription(info));
  }

  LLVMContextRef context_;
  std::string errors_;
};

}  // namespace tvm::codegen
