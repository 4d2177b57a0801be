#pragma once

// What a kernel that was compiled for the host and the emulator know of each other. It includes
// nothing, so that kernels compile quickly.

namespace cuda_emulator {

struct Index3 {
  unsigned x, y, z;
};

/// A module exports one for each kernel, as `cuda_emulator_entry_<name>`.
struct KernelEntry {
  void (*run)(void* const* arguments);
  const int* parameter_bytes;  ///< Ends with 0.
  int most_threads;
  const char* module_begin;
  const char* module_end;
};

/// The C++ object behind an operand of an `asm` statement.
struct Operand {
  const void* address;
  int bytes;
};

extern "C" {

void cuda_emulator_barrier();
/// Replaces the `bytes` at `value`.
void cuda_emulator_shuffle_xor(unsigned lanes, void* value, int bytes, int mask);
/// `instruction` is a position in the list of device/instructions.h.
void cuda_emulator_execute(int instruction, const Operand* operands, int count);

/// The running block's instance of the variable with this number.
void* cuda_emulator_static_shared(int number, int bytes, int alignment);
void* cuda_emulator_dynamic_shared();
unsigned long cuda_emulator_shared_address(const void* pointer);
}

}  // namespace cuda_emulator
