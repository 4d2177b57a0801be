#pragma once

#include <string>

#include "runtime/manifest.h"
#include "tir/function.h"

namespace tvm::driver {

/// The manifest's entry for a function of the loop IR that users call.
runtime::FunctionInfo DescribeKernel(const std::string& name, const tir::PrimFunc& func);

}  // namespace tvm::driver
