#include "cuda_emulator/device/fiber.h"

#include <sys/mman.h>

#include <array>
#include <bitset>
#include <new>

// `swapcontext` makes a system call each time, and a kernel switches millions of times.
extern "C" void cuda_emulator_switch_stacks(void** save, void* restore);
asm(R"(
  .pushsection .text
  .globl cuda_emulator_switch_stacks
  .hidden cuda_emulator_switch_stacks
cuda_emulator_switch_stacks:
  .irp saved, rbp, rbx, r12, r13, r14, r15
  push %\saved
  .endr
  mov %rsp, (%rdi)
  mov %rsi, %rsp
  .irp saved, r15, r14, r13, r12, rbx, rbp
  pop %\saved
  .endr
  ret
  .popsection
)");

namespace cuda_emulator {
namespace {

/// What the switch finds on a new stack. The null frame pointer ends the chain of frames.
struct FirstFrame {
  std::array<void*, 6> saved_registers{};
  void (*start)();
  void* return_address = nullptr;
};

constexpr size_t kGuardBytes = 4096;
constexpr size_t kCacheLineBytes = 64;

}  // namespace

const uintptr_t Fiber::stacks_ =
    reinterpret_cast<uintptr_t>(mmap(nullptr, kMostFibers* kStackBytes, PROT_NONE,
                                     MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0));

Fiber::Fiber(int number, void (*start)()) {
  static std::bitset<kMostFibers> usable;
  char* bottom = reinterpret_cast<char*>(stacks_) + number * kStackBytes;
  if (!usable[number]) {
    mprotect(bottom + kGuardBytes, kStackBytes - kGuardBytes, PROT_READ | PROT_WRITE);
    usable[number] = true;
  }
  // Stacks that all ended at a multiple of the same power of two would evict each other.
  char* top = bottom + kStackBytes - number * 5 % kMostFibers * kCacheLineBytes;
  stack_pointer_ = new (top - sizeof(FirstFrame)) FirstFrame{.start = start};
}

void Fiber::SwitchTo(Fiber& next) {
  cuda_emulator_switch_stacks(&stack_pointer_, next.stack_pointer_);
}

}  // namespace cuda_emulator
