#pragma once

#include <string>

#include "runtime/model/program.h"

namespace tvm::plan {

/// The host functions, for people to read.
std::string ListProgram(const runtime::Program& program);

}  // namespace tvm::plan
