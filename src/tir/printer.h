#pragma once

#include <string>
#include <string_view>

#include "tir/function.h"

namespace tvm::tir {

/// The function as TVMScript, under `name`. Distinct variables and buffers get distinct names, and
/// a bare integer has the index type.
std::string Script(const PrimFunc& func, std::string_view name = "main");

}  // namespace tvm::tir
