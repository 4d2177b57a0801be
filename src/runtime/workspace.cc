#include "runtime/workspace.h"

#include <algorithm>

#include "runtime/device_api.h"

namespace tvm::runtime {
namespace {

/// A larger block goes back to the system, so that one big call does not cost memory for ever.
constexpr size_t kLargestKeptBytes = 64 << 20;

}  // namespace

void* Workspace::Allocate(size_t bytes) {
  const auto free = std::find_if(blocks_.begin(), blocks_.end(),
                                 [](const Block& block) { return block.holder == 0; });
  Block& block = free == blocks_.end() ? blocks_.emplace_back() : *free;
  if (block.memory == nullptr || block.bytes < bytes) {
    block = {};
    block = {DeviceApi::For({kDLCPU, 0}).Allocate(0, bytes), bytes};
  }
  block.holder = ++allocation_count_;
  return block.memory.get();
}

void Workspace::Free(void* memory) {
  for (Block& block : blocks_) {
    if (block.memory.get() == memory) return Release(block);
  }
}

void Workspace::FreeSince(uint64_t mark) {
  for (Block& block : blocks_) {
    if (block.holder > mark) Release(block);
  }
}

void Workspace::Release(Block& block) {
  block.holder = 0;
  if (block.bytes > kLargestKeptBytes) block = {};
}

}  // namespace tvm::runtime
