#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <vector>

namespace tvm::runtime {

/// One thread's temporary buffers. Kernels ask for the same few sizes in the same order again and
/// again, so freed blocks are kept, and an allocation is a search of a very short list.
class Workspace {
 public:
  /// Memory aligned to 64 bytes. Throws if there is not enough.
  void* Allocate(size_t bytes);
  void Free(void* memory);

  /// A moment in time, for FreeSince.
  uint64_t Mark() const { return allocation_count_; }
  /// Frees all that was allocated after the mark was taken.
  void FreeSince(uint64_t mark);

 private:
  struct Block {
    std::shared_ptr<void> memory;
    size_t bytes = 0;
    /// Which allocation holds the block, counted from 1, or 0 if it is free.
    uint64_t holder = 0;
  };

  static void Release(Block& block);

  std::vector<Block> blocks_;
  uint64_t allocation_count_ = 0;
};

}  // namespace tvm::runtime
