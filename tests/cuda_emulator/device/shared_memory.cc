#include "cuda_emulator/device/shared_memory.h"

#include <algorithm>
#include <cstring>

#include "cuda_emulator/device/block.h"
#include "cuda_emulator/device/global_memory.h"

namespace cuda_emulator {

SharedMemory& shared_memory = *new SharedMemory;

void SharedMemory::Reset(int dynamic_bytes, int limit) {
  shadows_.clear();
  variables_.clear();
  epoch_ = 1;
  static_bytes_left_ = std::min(limit - dynamic_bytes, kDefaultSharedBytes);
  Reserve(kDynamicStart, dynamic_bytes);
}

void SharedMemory::Reserve(uint32_t address, int bytes) {
  shadows_.resize(address);
  shadows_.resize(address + bytes, {.state = State::kUnwritten});
}

char* SharedMemory::Static(int number, int bytes, int alignment) {
  for (const Variable& variable : variables_) {
    if (variable.number == number) return At(variable.address);
  }
  static_bytes_left_ -= bytes;
  if (static_bytes_left_ < 0) {
    Fault(CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, "declares more shared memory than a block may have");
  }
  // The gap catches overruns, and the variable is no better aligned than it asks to be.
  constexpr uint32_t kGapBytes = 1024;
  const uint32_t address = (shadows_.size() / kGapBytes + 2) * kGapBytes + alignment;
  Reserve(address, bytes);
  variables_.push_back({number, address});
  return At(address);
}

void SharedMemory::CheckRead(uint32_t address, int bytes, int thread) {
  if (size_t{address} + bytes > shadows_.size()) Explain("reads", address + bytes - 1, thread);
  for (uint32_t byte = address; byte < address + bytes; ++byte) {
    Shadow& shadow = shadows_[byte];
    if (shadow.state != State::kWritten ||
        (shadow.write_epoch == epoch_ && shadow.writer != thread)) {
      Explain("reads", byte, thread);
    }
    if (shadow.read_epoch != epoch_) {
      shadow.read_epoch = epoch_;
      shadow.readers[0] = shadow.readers[1] = static_cast<int16_t>(thread);
    } else if (shadow.readers[0] != thread) {
      shadow.readers[1] = static_cast<int16_t>(thread);
    }
  }
}

void SharedMemory::CheckWrite(uint32_t address, int bytes, int thread) {
  if (size_t{address} + bytes > shadows_.size()) Explain("writes", address + bytes - 1, thread);
  for (uint32_t byte = address; byte < address + bytes; ++byte) {
    Shadow& shadow = shadows_[byte];
    if (shadow.state == State::kOutside || shadow.state == State::kAwaitingCopy ||
        (shadow.write_epoch == epoch_ && shadow.writer != thread) ||
        (shadow.read_epoch == epoch_ &&
         (shadow.readers[0] != thread || shadow.readers[1] != thread))) {
      Explain("writes", byte, thread);
    }
    shadow.state = State::kWritten;
    shadow.write_epoch = epoch_;
    shadow.writer = static_cast<int16_t>(thread);
  }
}

void SharedMemory::BeginCopy(uint32_t address, int bytes) {
  std::memset(At(address), kPoison, bytes);
  for (int i = 0; i < bytes; ++i) shadows_[address + i].state = State::kAwaitingCopy;
}

void SharedMemory::EndCopy(uint32_t address, int bytes) {
  for (int i = 0; i < bytes; ++i) {
    shadows_[address + i].state = State::kWritten;
    shadows_[address + i].write_epoch = epoch_;
  }
}

void SharedMemory::Explain(const char* verb, uint32_t address, int thread) const {
  std::string access = Join(verb, " byte ", int64_t{address} - kDynamicStart, " of dynamic");
  for (size_t i = 0; i < variables_.size() && variables_[i].address <= address; ++i) {
    access = Join(verb, " byte ", address - variables_[i].address, " of variable ", i, " in");
  }
  access += " shared memory, ";

  const Shadow shadow = address < shadows_.size() ? shadows_[address] : Shadow{};
  if (shadow.state == State::kOutside) {
    Fault(CUDA_ERROR_ILLEGAL_ADDRESS, access, "which is out of bounds");
  }
  if (shadow.state == State::kUnwritten) {
    Fault(CUDA_ERROR_LAUNCH_FAILED, access,
          "which is uninitialized, or races with its first write");
  }
  if (shadow.state == State::kAwaitingCopy) {
    Fault(CUDA_ERROR_LAUNCH_FAILED, access, "which races with a cp.async that thread ",
          shadow.writer, " has not waited for");
  }
  const bool written = shadow.write_epoch == epoch_ && shadow.writer != thread;
  const int other = written ? shadow.writer : shadow.readers[shadow.readers[0] == thread];
  Fault(CUDA_ERROR_LAUNCH_FAILED, access, "which races with a ", written ? "write" : "read",
        " by thread ", other, " since the last barrier");
}

}  // namespace cuda_emulator
