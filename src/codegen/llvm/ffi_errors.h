#pragma once

#include <string>

namespace tvm::codegen {

/// A module with `tvm_format_for_ffi`, which takes the arguments of abi::Services::raise_error and
/// hands the error to tvm-ffi, if the process has that. Its loader crashes at a failure that comes
/// with no error. The module exports nothing, and all that it imports is weak.
std::string FfiErrorsModule();

}  // namespace tvm::codegen
