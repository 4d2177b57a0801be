#pragma once

#include <cstdint>

#include "cuda_emulator/device/fiber.h"

// Each of these checks and counts an access by the running thread, but does not make it. An access
// is of 1, 2, 4, 8 or 16 bytes, and must be aligned to that.

namespace cuda_emulator {

enum class Direction { kRead, kWrite };

void CheckAlignment(uintptr_t address, int bytes);
void AccessShared(uint32_t address, int bytes, Direction direction);
/// Touches only the first `used_bytes`.
void AccessGlobal(uintptr_t address, int bytes, int used_bytes, Direction direction);
/// In whichever kind of memory the address is.
void AccessAnywhere(const void* pointer, int bytes, Direction direction);

/// The same, but quick for the most common case: a thread's own variable.
inline void Access(const void* pointer, int bytes, Direction direction) {
  const bool aligned = (reinterpret_cast<uintptr_t>(pointer) & (bytes - 1)) == 0;
  if (!aligned || !Fiber::IsOnAStack(pointer)) AccessAnywhere(pointer, bytes, direction);
}

}  // namespace cuda_emulator
