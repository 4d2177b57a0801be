#include "runtime/gpu/pool.h"

#include <algorithm>
#include <bit>
#include <iterator>

#include "support/error.h"

namespace tvm::runtime {
namespace {

constexpr int64_t kSmallestStep = 256;
/// The size of a GPU's large pages, to which its driver rounds anyway.
constexpr int64_t kLargestStep = 2 << 20;
/// Sizes in a doubling, so that at most an eighth of a block is wasted.
constexpr int64_t kStepsInOctave = 8;

/// Idle memory is of no use to other libraries, so the pool grows no further while it has this
/// much of it, or this share of the device's.
constexpr int64_t kMostIdleBytes = int64_t{1} << 30;
constexpr int64_t kIdleShare = 4;

/// Rounds up, so that sizes that differ a little share blocks.
int64_t CapacityFor(int64_t bytes, int64_t limit) {
  const auto octave = static_cast<int64_t>(std::bit_floor(static_cast<uint64_t>(bytes)));
  const int64_t step = std::clamp(octave / kStepsInOctave, kSmallestStep, kLargestStep);
  const int64_t padding = bytes == 0 ? step : (step - bytes % step) % step;
  return bytes + std::min(padding, limit - bytes);
}

}  // namespace

std::shared_ptr<void> GpuPool::Allocate(int64_t bytes) {
  const int64_t limit = gpu_.info().limits.buffer_bytes;
  if (bytes > limit) {
    throw DeviceError("out of memory: cannot allocate ", bytes, " bytes on ", name_,
                      ", where one buffer holds at most ", limit, ".");
  }
  std::unique_lock lock(mutex_);
  Block& block = Take(CapacityFor(bytes, limit));
  block.bytes_in_use = bytes;
  lock.unlock();
  return {AsPointer(block.address), [this, &block](void*) { Return(block); }};
}

GpuPool::Block& GpuPool::Take(int64_t capacity) {
  const auto idle = idle_.lower_bound({capacity, 0});
  if (idle != idle_.end() && idle->first.first == capacity) {
    Block& block = *idle->second;
    WaitForSharer(block);
    idle_.erase(idle);
    idle_bytes_ -= capacity;
    return block;
  }
  if (idle_bytes_ > std::min(kMostIdleBytes, gpu_.info().memory_bytes / kIdleShare)) {
    FreeIdleBlocks();
  }
  while (true) {
    try {
      return Create(capacity);
    } catch (const Error& error) {
      if (idle_.empty()) {
        throw DeviceError("cannot allocate ", capacity, " bytes on ", name_, ", of whose ",
                          gpu_.info().memory_bytes, " libtvm holds ", held_bytes_, ": ",
                          error.what());
      }
      FreeIdleBlocks();
    }
  }
}

GpuPool::Block& GpuPool::Create(int64_t capacity) {
  const GpuAddress address = gpu_.Allocate(capacity);
  held_bytes_ += capacity;
  return blocks_.emplace(address, Block{address, capacity, created_++}).first->second;
}

void GpuPool::Return(Block& block) {
  if (generation_ != ForkGeneration()) return;  // The lock's holder may not be in this process.
  const std::lock_guard lock(mutex_);
  block.bytes_in_use.reset();
  block.doubts.clear();
  idle_.emplace(std::pair(block.capacity, block.serial), &block);
  idle_bytes_ += block.capacity;
}

void GpuPool::Trim() {
  const std::lock_guard lock(mutex_);
  if (!idle_.empty()) FreeIdleBlocks();
}

void GpuPool::FreeIdleBlocks() {
  for (const auto& entry : idle_) WaitForSharer(*entry.second);
  gpu_.Synchronize();
  ++epoch_;
  while (!idle_.empty()) {
    const Block& block = *idle_.extract(idle_.begin()).mapped();
    const GpuAddress address = block.address;
    idle_bytes_ -= block.capacity;
    held_bytes_ -= block.capacity;
    blocks_.erase(address);
    gpu_.Free(address);
  }
}

void GpuPool::WaitForSharer(Block& block) {
  if (block.shared_on) gpu_.streams()->WaitFor(*block.shared_on);
  block.shared_on.reset();
}

GpuPool::Block* GpuPool::FindInUse(GpuAddress address) {
  const auto after = blocks_.upper_bound(address);
  if (after == blocks_.begin()) return nullptr;
  Block& block = std::prev(after)->second;
  const bool is_inside = address - block.address < static_cast<uint64_t>(block.capacity);
  return is_inside && block.bytes_in_use ? &block : nullptr;
}

bool GpuPool::Holds(GpuAddress address, int64_t bytes) {
  const std::lock_guard lock(mutex_);
  const Block* block = FindInUse(address);
  return block != nullptr &&
         bytes <= *block->bytes_in_use - static_cast<int64_t>(address - block->address);
}

void GpuPool::Share(GpuAddress address, GpuStream stream) {
  const std::lock_guard lock(mutex_);
  if (Block* block = FindInUse(address)) {
    block->shared_on = block->shared_on.value_or(stream) == stream ? stream : GpuStreams::kAll;
  }
}

Doubts GpuPool::DoubtsAbout(GpuAddress address) {
  const std::lock_guard lock(mutex_);
  const Block* block = FindInUse(address);
  return block == nullptr ? Doubts() : block->doubts;
}

bool GpuPool::NoteWrite(GpuAddress address, int64_t bytes, Write write, const Doubts& doubts) {
  const std::lock_guard lock(mutex_);
  Block* block = FindInUse(address);
  if (block == nullptr) return false;
  if (bytes == *block->bytes_in_use) {
    std::erase_if(block->doubts, [&](const std::shared_ptr<Outcome>& earlier) {
      return write == Write::kReplaces || earlier->state == Outcome::kReported;
    });
  }
  AddDoubts(block->doubts, doubts);
  return !block->shared_on;
}

}  // namespace tvm::runtime
