#pragma once

#include <atomic>
#include <ios>
#include <unordered_map>

#include "runtime/gpu/driver.h"
#include "support/error.h"

// Addresses for a driver whose memory has only handles. The high bits of one name an allocation,
// and the low bits are an offset into it.

namespace tvm::runtime {

inline constexpr int kAddressOffsetBits = 40;
inline constexpr int64_t kMostAddressedBytes = (int64_t{1} << kAddressOffsetBits) - 1;

/// A start that no table has given out lately, so that a freed address or another device's is not
/// mistaken for a live one. It is above every host pointer, and positive as an int64.
inline GpuAddress FreshAddress() {
  constexpr uint64_t kFirst = uint64_t{1} << (57 - kAddressOffsetBits);
  constexpr uint64_t kEnd = uint64_t{1} << (63 - kAddressOffsetBits);
  static std::atomic<uint64_t> count = 0;
  return (kFirst + count++ % (kEnd - kFirst)) << kAddressOffsetBits;
}

/// One device's allocations. Its user holds a lock.
template <typename Memory>
class AddressTable {
 public:
  struct Allocation {
    Memory memory;
    int64_t bytes;
  };
  struct Place {
    Memory memory;
    int64_t offset;
  };

  GpuAddress Add(Memory memory, int64_t bytes) {
    GpuAddress start = FreshAddress();
    while (allocations_.contains(start)) start = FreshAddress();
    allocations_.emplace(start, Allocation{std::move(memory), bytes});
    return start;
  }

  /// Throws unless `Add` returned this address.
  Allocation Remove(GpuAddress start) {
    auto node = allocations_.extract(start);
    if (node.empty()) throw Unknown(start);
    return std::move(node.mapped());
  }

  /// Throws unless the whole range lies in one allocation.
  Place Find(GpuAddress address, int64_t bytes) const {
    const auto offset = static_cast<int64_t>(address & kMostAddressedBytes);
    const auto found = allocations_.find(address - offset);
    if (found == allocations_.end()) throw Unknown(address);
    const Allocation& allocation = found->second;
    if (bytes < 0 || bytes > allocation.bytes - offset) {
      throw DeviceError(bytes, " bytes at offset ", offset, " lie outside an allocation of ",
                        allocation.bytes, " bytes on the GPU.");
    }
    return {allocation.memory, offset};
  }

 private:
  static Error Unknown(GpuAddress address) {
    return DeviceError("the address 0x", std::hex, address,
                       " is not that of memory on this GPU: it was freed, or is another device's.");
  }

  std::unordered_map<GpuAddress, Allocation> allocations_;
};

}  // namespace tvm::runtime
