#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <string>

namespace cuda_emulator {

/// Fills memory that nothing has written. It is NaN in every float type, and -1 in every integer.
inline constexpr int kPoison = 0xff;

/// The devices' memory. Its addresses are the host's, but the host cannot use them unless it is
/// open. Allocations are far apart, and an address is not given out again for a long while.
class GlobalMemory {
 public:
  GlobalMemory();

  uintptr_t Allocate(size_t bytes);
  void Free(uintptr_t address);
  size_t bytes_in_use() const { return bytes_in_use_; }

  void Open();
  void Close();

  /// Whether all the bytes are in one allocation.
  bool Holds(uintptr_t address, size_t bytes) {
    for (const auto& [start, size] : recent_) {
      if (address - start < size && bytes <= size - (address - start)) return true;
    }
    return FindAndRemember(address, bytes);
  }

  /// Where an address is, for a message.
  std::string Describe(uintptr_t address) const;

 private:
  bool FindAndRemember(uintptr_t address, size_t bytes);

  uintptr_t arena_;
  uintptr_t next_;
  bool open_ = false;
  size_t bytes_in_use_ = 0;
  std::map<uintptr_t, size_t> allocations_;
  std::pair<uintptr_t, size_t> recent_[4]{};
  size_t lookups_ = 0;
};

extern GlobalMemory& global_memory;

}  // namespace cuda_emulator
