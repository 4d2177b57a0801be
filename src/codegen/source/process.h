#pragma once

#include <string>
#include <vector>

namespace tvm::codegen {

/// Runs a program from the PATH, with no shell, and writes all its output to `log_path`. Returns
/// whether it succeeded, and throws std::system_error if it cannot start. An interrupt ends it.
bool RunProgram(const std::vector<std::string>& command, const std::string& log_path);

}  // namespace tvm::codegen
