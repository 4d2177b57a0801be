#include "runtime/vulkan/heap.h"

#include <algorithm>

namespace tvm::runtime::vulkan {

Heap::Range Heap::Allocate(int64_t bytes) {
  bytes = (bytes + Device::kAlignment - 1) / Device::kAlignment * Device::kAlignment;
  for (auto block = blocks_.begin();; ++block) {
    if (block == blocks_.end()) {
      const Buffer buffer = NewBlock(bytes);
      block = blocks_.insert(block, {buffer, {{0, buffer.bytes}}});
    }
    const auto gap = std::find_if(block->gaps.begin(), block->gaps.end(),
                                  [&](const auto& one) { return one.second >= bytes; });
    if (gap == block->gaps.end()) continue;
    const auto [offset, size] = *gap;
    block->gaps.erase(gap);
    if (size > bytes) block->gaps.emplace(offset + bytes, size - bytes);
    return {block, offset, bytes};
  }
}

std::shared_ptr<Buffer> Heap::Free(const Range& range) {
  auto& gaps = range.block->gaps;
  auto gap = gaps.emplace(range.offset, range.bytes).first;
  auto join_next = [&](auto left) {
    const auto right = std::next(left);
    if (right == gaps.end() || left->first + left->second != right->first) return;
    left->second += right->second;
    gaps.erase(right);
  };
  join_next(gap);
  if (gap != gaps.begin()) join_next(std::prev(gap));

  if (gaps.begin()->second < range.buffer().bytes) return nullptr;
  auto buffer = std::make_shared<Buffer>(range.buffer());
  blocks_.erase(range.block);
  return buffer;
}

Buffer Heap::NewBlock(int64_t bytes) {
  if (bytes <= kBlockBytes / 2) {
    try {
      return device_.NewBuffer(kBlockBytes, MemoryUse::kTensors);
    } catch (const Error&) {
      // There may still be room for the tensor alone.
    }
  }
  return device_.NewBuffer(bytes, MemoryUse::kTensors);
}

}  // namespace tvm::runtime::vulkan
