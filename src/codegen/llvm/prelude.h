#pragma once

#include <string>

namespace tvm::codegen {

/// The text that every module starts as: a function `tvm_<member>` for each member of
/// abi::Services, which does without the runtime if the library's pointer to that table is null.
/// Without it there is no GPU, and no function outside the library. Errors then go to
/// tvm-ffi, if the process has it, since its loader crashes at a failure that comes with none.
const std::string& LlvmPrelude();

}  // namespace tvm::codegen
