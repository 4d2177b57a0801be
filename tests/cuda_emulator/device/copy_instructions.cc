// `cp.async` may deliver at any time between its start and the wait for it. The emulator takes one
// extreme or the other.

#include <algorithm>
#include <cstring>

#include "cuda_emulator/device/access.h"
#include "cuda_emulator/device/instructions.h"
#include "cuda_emulator/device/shared_memory.h"
#include "cuda_emulator/settings.h"

namespace cuda_emulator {
namespace {

void Deliver(const PendingCopy& copy) {
  std::memset(shared_memory.At(copy.to), 0, copy.bytes);
  std::copy_n(copy.from, copy.source_bytes, shared_memory.At(copy.to));
}

/// [to], [from], bytes, and how many of those to read. The rest become zeros.
template <int kLeastBytes>
void StartCopy(Registers& registers) {
  Thread& thread = running_block->thread();
  const PendingCopy copy{
      static_cast<uint32_t>(registers[0]), reinterpret_cast<const char*>(registers[1]),
      static_cast<int>(registers[2]), static_cast<int>(registers[3]), thread.committed_groups};
  if ((copy.bytes != 4 && copy.bytes != 8 && copy.bytes != 16) || copy.bytes < kLeastBytes ||
      registers[3] > registers[2]) {
    Fault(CUDA_ERROR_ILLEGAL_INSTRUCTION, "starts a cp.async of ", copy.source_bytes, " of ",
          copy.bytes, " bytes");
  }
  AccessGlobal(registers[1], copy.bytes, copy.source_bytes, Direction::kRead);
  AccessShared(copy.to, copy.bytes, Direction::kWrite);
  if (settings.eager_copies) return Deliver(copy);
  shared_memory.BeginCopy(copy.to, copy.bytes);
  thread.copies.push_back(copy);
}

void CommitGroup(Registers& /*registers*/) { ++running_block->thread().committed_groups; }

/// The operand is how many of the latest groups may stay under way.
void AwaitGroups(Registers& registers) {
  Thread& thread = running_block->thread();
  const int64_t first_to_stay = thread.committed_groups - static_cast<int64_t>(registers[0]);
  auto copy = thread.copies.begin();
  for (; copy != thread.copies.end() && copy->group < first_to_stay; ++copy) {
    Deliver(*copy);
    shared_memory.EndCopy(copy->to, copy->bytes);
  }
  thread.copies.erase(thread.copies.begin(), copy);
}

}  // namespace

std::vector<Instruction> CopyInstructions() {
  return {
      {"cp.async.ca.shared.global", "[_],[_],_,_", 0, 80, StartCopy<4>},
      {"cp.async.cg.shared.global", "[_],[_],_,_", 0, 80, StartCopy<16>},
      {"cp.async.commit_group", "", 0, 80, CommitGroup},
      {"cp.async.wait_group", "_", 0, 80, AwaitGroups},
  };
}

}  // namespace cuda_emulator
