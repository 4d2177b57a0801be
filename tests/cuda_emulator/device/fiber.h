#pragma once

#include <cstddef>
#include <cstdint>

namespace cuda_emulator {

inline constexpr int kMostFibers = 1024;

/// A stack and a place in the code. A default one stands for the host thread's own.
class Fiber {
 public:
  Fiber() = default;
  /// Will call `start`, which must not return, on the stack with this number. Whatever that stack
  /// held is abandoned.
  Fiber(int number, void (*start)());

  /// Leaves this fiber, which is the running one, until another switches back.
  void SwitchTo(Fiber& next);

  static bool IsOnAStack(const void* address) {
    return reinterpret_cast<uintptr_t>(address) - stacks_ < kMostFibers * kStackBytes;
  }

 private:
  /// Twice what CUDA allows a thread. Only the pages in use take memory.
  static constexpr size_t kStackBytes = 1 << 20;
  static const uintptr_t stacks_;

  void* stack_pointer_ = nullptr;
};

}  // namespace cuda_emulator
