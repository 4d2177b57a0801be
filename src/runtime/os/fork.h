#pragma once

#include <cstdint>

namespace tvm::runtime {

/// A positive number that is greater than in every ancestor of this process that asked for it.
uint32_t ForkGeneration();

}  // namespace tvm::runtime
