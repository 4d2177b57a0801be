#pragma once

#include <list>
#include <map>

#include "runtime/vulkan/device.h"

namespace tvm::runtime::vulkan {

/// Cuts tensors out of large blocks, since a driver may allow only 4096 allocations. Its user holds
/// a lock.
class Heap {
  struct Block {
    Buffer buffer;
    std::map<int64_t, int64_t> gaps;  ///< Offsets and sizes. No two touch.
  };

 public:
  struct Range {
    std::list<Block>::iterator block;
    int64_t offset;
    int64_t bytes;

    const Buffer& buffer() const { return block->buffer; }
  };

  explicit Heap(Device& device) : device_(device) {}

  Range Allocate(int64_t bytes);
  /// Returns the block's buffer if nothing is left in it. Dropping that frees its memory.
  std::shared_ptr<Buffer> Free(const Range& range);

 private:
  /// A tensor of more than half of this has a block to itself. The blocks that a driver allows then
  /// hold at least 128 GiB.
  static constexpr int64_t kBlockBytes = 64 << 20;

  Buffer NewBlock(int64_t bytes);

  Device& device_;
  std::list<Block> blocks_;
};

}  // namespace tvm::runtime::vulkan
