#pragma once

// What NVRTC provides to every source, for the host's compiler. Every kernel is compiled with this
// in front, so anything that is missing here is refused.

#include "interface.h"

// The compiler calls these before each access to memory. The labels send the calls to the emulator
// even in a process that has the real sanitizer.
extern "C" {
void __tsan_init() asm("cuda_emulator_start_module");
void __tsan_read1(void*) asm("cuda_emulator_read1");
void __tsan_read2(void*) asm("cuda_emulator_read2");
void __tsan_read4(void*) asm("cuda_emulator_read4");
void __tsan_read8(void*) asm("cuda_emulator_read8");
void __tsan_read16(void*) asm("cuda_emulator_read16");
void __tsan_read_range(void*, long) asm("cuda_emulator_read_range");
void __tsan_write1(void*) asm("cuda_emulator_write1");
void __tsan_write2(void*) asm("cuda_emulator_write2");
void __tsan_write4(void*) asm("cuda_emulator_write4");
void __tsan_write8(void*) asm("cuda_emulator_write8");
void __tsan_write16(void*) asm("cuda_emulator_write16");
void __tsan_write_range(void*, long) asm("cuda_emulator_write_range");
}

#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))

extern const cuda_emulator::Index3 threadIdx asm("cuda_emulator_thread_index");
extern const cuda_emulator::Index3 blockIdx asm("cuda_emulator_block_index");
extern const cuda_emulator::Index3 blockDim asm("cuda_emulator_block_size");
extern const cuda_emulator::Index3 gridDim asm("cuda_emulator_grid_size");

// The linker defines these.
extern const char __ehdr_start[] __attribute__((visibility("hidden")));
extern const char _end[] __attribute__((visibility("hidden")));

namespace cuda_emulator {

/// Takes the place of an `asm` statement.
template <typename... Values>
[[gnu::no_sanitize_thread]] void Execute(int instruction, const Values&... values) {
  const Operand operands[] = {{&values, sizeof(Values)}..., {}};
  cuda_emulator_execute(instruction, operands, sizeof...(Values));
}

template <int... kPositions>
struct Positions {};

template <auto kKernel>
struct Launcher;

template <typename... Parameters, void (*kKernel)(Parameters...)>
struct Launcher<kKernel> {
  static constexpr int kParameterBytes[] = {sizeof(Parameters)..., 0};

  template <int... kPositions>
  [[gnu::no_sanitize_thread]] static void Call(void* const* arguments, Positions<kPositions...>) {
    kKernel(*static_cast<Parameters*>(arguments[kPositions])...);
  }
  static void Run(void* const* arguments) {
    Call(arguments, Positions<__integer_pack(int{sizeof...(Parameters)})...>{});
  }
  /// Takes the arguments of `__launch_bounds__`.
  static constexpr KernelEntry Entry(int most_threads = 1024, int /*least_blocks*/ = 1) {
    return {Run, kParameterBytes, most_threads, __ehdr_start, _end};
  }
};

}  // namespace cuda_emulator

inline void __syncthreads() { cuda_emulator::cuda_emulator_barrier(); }

template <typename T>
[[gnu::no_sanitize_thread]] auto __shfl_xor_sync(unsigned lanes, T value, int mask) {
  auto promoted = +value;
  cuda_emulator::cuda_emulator_shuffle_xor(lanes, &promoted, sizeof(promoted), mask);
  return promoted;
}

inline unsigned long __cvta_generic_to_shared(const void* pointer) {
  return cuda_emulator::cuda_emulator_shared_address(pointer);
}

// No other thread runs in the middle of this.
inline int atomicExch(int* target, int value) {
  const int old = *target;
  *target = value;
  return old;
}

#include "arithmetic.h"
