#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>

namespace tvm::runtime {

/// Host memory, aligned to 64 bytes and not initialized.
struct Block {
  std::shared_ptr<std::byte> memory;
  int64_t capacity = 0;
};

/// A block of at least that many bytes. Large ones return to a bounded pool with their last
/// reference, since touching fresh pages takes longer than most kernels that fill them.
Block AcquireBlock(int64_t bytes);

}  // namespace tvm::runtime
