#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

namespace cuda_emulator {

/// What a block may have without asking for more.
inline constexpr int kDefaultSharedBytes = 48 << 10;

/// The running block's shared memory, with a record of which thread last touched each byte. Two
/// threads race if they touch a byte between the same two barriers, and one of them writes. Every
/// function that finds something wrong faults the running thread.
class SharedMemory {
 public:
  static constexpr uint32_t kWindowBytes = 512 << 10;

  /// Starts a block, which may have `limit` bytes in all.
  void Reset(int dynamic_bytes, int limit);
  void PassBarrier() { ++epoch_; }

  char* dynamic() { return window_ + kDynamicStart; }
  char* Static(int number, int bytes, int alignment);

  /// Converts between the host's pointers and PTX's shared addresses.
  char* At(uint32_t address) { return window_ + address; }
  uintptr_t AddressOf(const void* pointer) const {
    return reinterpret_cast<uintptr_t>(pointer) - reinterpret_cast<uintptr_t>(window_);
  }

  void CheckRead(uint32_t address, int bytes, int thread);
  void CheckWrite(uint32_t address, int bytes, int thread);

  /// Prolongs a write that was just checked. Any access before its end is a fault.
  void BeginCopy(uint32_t address, int bytes);
  void EndCopy(uint32_t address, int bytes);

 private:
  enum class State : uint8_t { kOutside, kUnwritten, kWritten, kAwaitingCopy };

  struct Shadow {
    uint32_t write_epoch = 0;
    uint32_t read_epoch = 0;
    int16_t writer = 0;
    int16_t readers[2] = {};  ///< The first of the epoch, and another if there was one.
    State state = State::kOutside;
  };

  struct Variable {
    int number;
    uint32_t address;
  };

  /// As on the hardware, which keeps the first kibibyte for itself.
  static constexpr uint32_t kDynamicStart = 1024;

  void Reserve(uint32_t address, int bytes);
  [[noreturn]] void Explain(const char* verb, uint32_t address, int thread) const;

  alignas(1024) char window_[kWindowBytes];
  std::vector<Shadow> shadows_;
  std::vector<Variable> variables_;
  uint32_t epoch_ = 0;
  int static_bytes_left_ = 0;
};

extern SharedMemory& shared_memory;

}  // namespace cuda_emulator
