#include "cuda_emulator/device/access.h"

#include <algorithm>

#include "cuda_emulator/device/block.h"
#include "cuda_emulator/device/global_memory.h"
#include "cuda_emulator/device/shared_memory.h"
#include "cuda_emulator/settings.h"

namespace cuda_emulator {
namespace {

void Count(Route route, uintptr_t address, int bytes) {
  if (!settings.count_traffic) return;
  Block& block = *running_block;
  block.traffic().Record(block.Site(), route, block.thread().lane(), address, bytes);
}

/// A struct that is larger than its alignment, which a GPU moves in pieces.
void AccessRange(const char* start, long bytes, Direction direction) {
  constexpr long kWordBytes = 4;
  const long piece = std::min(bytes & -bytes, kWordBytes);
  for (long offset = 0; offset < bytes; offset += piece) {
    Access(start + offset, static_cast<int>(piece), direction);
  }
}

}  // namespace

void CheckAlignment(uintptr_t address, int bytes) {
  if (const uintptr_t excess = address & (bytes - 1)) {
    Fault(CUDA_ERROR_MISALIGNED_ADDRESS, "accesses ", bytes, " bytes at an address that is ",
          excess, " past a multiple of ", bytes);
  }
}

void AccessShared(uint32_t address, int bytes, Direction direction) {
  CheckAlignment(address, bytes);
  const int thread = running_block->thread().number;
  if (direction == Direction::kRead) {
    shared_memory.CheckRead(address, bytes, thread);
  } else {
    shared_memory.CheckWrite(address, bytes, thread);
  }
  Count(Route::kShared, address, bytes);
}

void AccessGlobal(uintptr_t address, int bytes, int used_bytes, Direction direction) {
  const bool reads = direction == Direction::kRead;
  if (used_bytes > 0) {
    CheckAlignment(address, bytes);
    if (!global_memory.Holds(address, used_bytes)) {
      Fault(CUDA_ERROR_ILLEGAL_ADDRESS, reads ? "reads " : "writes ", used_bytes,
            " bytes out of bounds, at ", global_memory.Describe(address));
    }
  }
  Count(reads ? Route::kGlobalRead : Route::kGlobalWrite, address, used_bytes);
}

void AccessAnywhere(const void* pointer, int bytes, Direction direction) {
  const uintptr_t shared_address = shared_memory.AddressOf(pointer);
  if (shared_address < SharedMemory::kWindowBytes) {
    AccessShared(static_cast<uint32_t>(shared_address), bytes, direction);
  } else if (!running_block->IsInModule(pointer)) {
    AccessGlobal(reinterpret_cast<uintptr_t>(pointer), bytes, bytes, direction);
  }
}

extern "C" {

void cuda_emulator_start_module() {}

void cuda_emulator_read1(void* pointer) { Access(pointer, 1, Direction::kRead); }
void cuda_emulator_read2(void* pointer) { Access(pointer, 2, Direction::kRead); }
void cuda_emulator_read4(void* pointer) { Access(pointer, 4, Direction::kRead); }
void cuda_emulator_read8(void* pointer) { Access(pointer, 8, Direction::kRead); }
void cuda_emulator_read16(void* pointer) { Access(pointer, 16, Direction::kRead); }
void cuda_emulator_read_range(char* start, long bytes) {
  AccessRange(start, bytes, Direction::kRead);
}

void cuda_emulator_write1(void* pointer) { Access(pointer, 1, Direction::kWrite); }
void cuda_emulator_write2(void* pointer) { Access(pointer, 2, Direction::kWrite); }
void cuda_emulator_write4(void* pointer) { Access(pointer, 4, Direction::kWrite); }
void cuda_emulator_write8(void* pointer) { Access(pointer, 8, Direction::kWrite); }
void cuda_emulator_write16(void* pointer) { Access(pointer, 16, Direction::kWrite); }
void cuda_emulator_write_range(char* start, long bytes) {
  AccessRange(start, bytes, Direction::kWrite);
}

void* cuda_emulator_static_shared(int number, int bytes, int alignment) {
  return shared_memory.Static(number, bytes, alignment);
}

void* cuda_emulator_dynamic_shared() { return shared_memory.dynamic(); }

unsigned long cuda_emulator_shared_address(const void* pointer) {
  const uintptr_t address = shared_memory.AddressOf(pointer);
  if (address >= SharedMemory::kWindowBytes) {
    Fault(CUDA_ERROR_INVALID_ADDRESS_SPACE, "takes a pointer outside shared memory for one inside");
  }
  return address;
}
}

}  // namespace cuda_emulator
