#include "cuda_emulator/device/instructions.h"

#include <cstring>

#include "cuda_emulator/device/access.h"

namespace cuda_emulator {
namespace {

/// With constant sizes, the copy is one instruction.
void CopyValue(void* to, const void* from, int bytes) {
  if (bytes == 4) {
    std::memcpy(to, from, 4);
  } else {
    std::memcpy(to, from, bytes);
  }
}

}  // namespace

const std::vector<Instruction>& Instructions() {
  static const auto* const all = [] {
    auto* list = new std::vector<Instruction>;
    for (const auto& part : {ArithmeticInstructions(), CopyInstructions(), MatrixInstructions()}) {
      list->insert(list->end(), part.begin(), part.end());
    }
    return list;
  }();
  return *all;
}

extern "C" void cuda_emulator_execute(int position, const Operand* operands, int count) {
  const Instruction& instruction = Instructions()[position];
  Registers registers{};
  for (int i = instruction.results; i < count; ++i) {
    Access(operands[i].address, operands[i].bytes, Direction::kRead);
    CopyValue(&registers[i], operands[i].address, operands[i].bytes);
  }
  instruction.execute(registers);
  for (int i = 0; i < instruction.results; ++i) {
    Access(operands[i].address, operands[i].bytes, Direction::kWrite);
    CopyValue(const_cast<void*>(operands[i].address), &registers[i], operands[i].bytes);
  }
}

extern "C" void cuda_emulator_shuffle_xor(unsigned lanes, void* value, int bytes, int mask) {
  enum { kResult, kValue, kSource };
  Block& block = *running_block;
  lanes &= block.lanes();
  const int lane = block.thread().lane();
  const int source = (lane ^ mask) & (kWarpLanes - 1);
  for (int needed : {lane, source}) {
    if (lanes >> needed & 1) continue;
    Fault(CUDA_ERROR_LAUNCH_FAILED, "shuffles with lane ", needed, ", which does not take part");
  }

  Registers registers{};
  CopyValue(&registers[kValue], value, bytes);
  registers[kSource] = source;
  const std::span<Thread> warp = block.Gather(lanes, registers);
  for (const Thread& thread : warp) {
    if (!(lanes >> thread.lane() & 1)) continue;
    Registers& own = *thread.registers;
    own[kResult] = (*warp[own[kSource]].registers)[kValue];
  }
  CopyValue(value, &registers[kResult], bytes);
}

}  // namespace cuda_emulator
