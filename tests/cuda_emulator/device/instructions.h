#pragma once

#include <string>
#include <vector>

#include "cuda_emulator/device/block.h"

namespace cuda_emulator {

/// One form of a PTX instruction, as NVIDIA's "Parallel Thread Execution ISA" describes it.
struct Instruction {
  std::string opcode;  ///< With all its modifiers.
  std::string shape;   ///< Its operands without spaces, each replaced by `_`.
  int results;         ///< How many operands it writes, which come first.
  int least_arch;
  void (*execute)(Registers& registers);
};

/// All that the emulator models: the three lists below.
const std::vector<Instruction>& Instructions();

std::vector<Instruction> ArithmeticInstructions();
std::vector<Instruction> CopyInstructions();
std::vector<Instruction> MatrixInstructions();

}  // namespace cuda_emulator
