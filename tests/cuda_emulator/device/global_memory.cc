#include "cuda_emulator/device/global_memory.h"

#include <sys/mman.h>

#include <algorithm>
#include <cstring>
#include <utility>

#include "cuda_emulator/failure.h"
#include "cuda_emulator/settings.h"

namespace cuda_emulator {
namespace {

constexpr size_t kArenaBytes = size_t{64} << 30;
constexpr size_t kGapBytes = 64 << 10;
/// All that the driver promises, so no allocation gets more.
constexpr size_t kAlignment = 256;
constexpr int kMapping = MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE;

void* Pointer(uintptr_t address) { return reinterpret_cast<void*>(address); }

/// The whole pages that an allocation takes, with the gap after it.
size_t Footprint(size_t bytes) {
  return (kAlignment + bytes) / kGapBytes * kGapBytes + 2 * kGapBytes;
}

}  // namespace

// Never destroyed, since the runtime may free memory while the process exits.
GlobalMemory& global_memory = *new GlobalMemory;

GlobalMemory::GlobalMemory()
    : arena_(reinterpret_cast<uintptr_t>(mmap(nullptr, kArenaBytes, PROT_NONE, kMapping, -1, 0))),
      next_(arena_) {}

uintptr_t GlobalMemory::Allocate(size_t bytes) {
  const auto capacity = static_cast<size_t>(settings.memory_bytes);
  Require(bytes <= capacity && bytes_in_use_ <= capacity - bytes, CUDA_ERROR_OUT_OF_MEMORY,
          bytes_in_use_, " of ", capacity, " bytes are in use");
  const size_t footprint = Footprint(bytes);
  if (next_ + footprint > arena_ + kArenaBytes / 2) next_ = arena_;
  for (auto other = allocations_.lower_bound(next_);
       other != allocations_.end() && other->first < next_ + footprint; ++other) {
    next_ = other->first - kAlignment + Footprint(other->second);
  }
  Require(next_ + footprint <= arena_ + kArenaBytes, CUDA_ERROR_OUT_OF_MEMORY, "no addresses left");

  const uintptr_t address = next_ + kAlignment;
  mprotect(Pointer(next_), footprint, PROT_READ | PROT_WRITE);
  std::memset(Pointer(address), kPoison, bytes);
  mprotect(Pointer(next_), footprint, PROT_NONE);
  next_ += footprint;
  allocations_[address] = bytes;
  bytes_in_use_ += bytes;
  return address;
}

void GlobalMemory::Free(uintptr_t address) {
  const auto allocation = allocations_.extract(address);
  Require(!allocation.empty(), CUDA_ERROR_INVALID_VALUE, "no allocation starts there");
  bytes_in_use_ -= allocation.mapped();
  mmap(Pointer(address - kAlignment), Footprint(allocation.mapped()), PROT_NONE,
       kMapping | MAP_FIXED, -1, 0);
  std::fill(std::begin(recent_), std::end(recent_), std::pair<uintptr_t, size_t>{});
}

void GlobalMemory::Open() {
  if (!std::exchange(open_, true)) mprotect(Pointer(arena_), kArenaBytes, PROT_READ | PROT_WRITE);
}

void GlobalMemory::Close() {
  if (std::exchange(open_, false)) mprotect(Pointer(arena_), kArenaBytes, PROT_NONE);
}

bool GlobalMemory::FindAndRemember(uintptr_t address, size_t bytes) {
  const auto after = allocations_.upper_bound(address);
  if (after == allocations_.begin()) return false;
  const auto [start, size] = *std::prev(after);
  recent_[lookups_++ % std::size(recent_)] = {start, size};
  return address - start < size && bytes <= size - (address - start);
}

std::string GlobalMemory::Describe(uintptr_t address) const {
  if (address - arena_ >= kArenaBytes)
    return Join(Pointer(address), ", which is no device address");
  const auto after = allocations_.upper_bound(address + kGapBytes / 2);
  if (after != allocations_.begin()) {
    const auto [start, size] = *std::prev(after);
    if (address < start + size + kGapBytes) {
      return Join("offset ", static_cast<int64_t>(address - start), " of an allocation of ", size,
                  " bytes");
    }
  }
  return Join(Pointer(address), ", which is freed or far from any allocation");
}

}  // namespace cuda_emulator
