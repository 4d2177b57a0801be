#include "codegen/vulkan/spirv.h"

#include <algorithm>
#include <span>

namespace tvm::codegen {
namespace {

// The numbers are those of the SPIR-V specification.

constexpr size_t kHeaderWords = 5;

enum Opcode : uint32_t {
  kOpEntryPoint = 15,
  kOpExecutionMode = 16,
  kOpCapability = 17,
  kOpTypeVoid = 19,
  kOpTypeForwardPointer = 39,
  kOpDecorate = 71,
  kOpFNegate = 127,
  kOpFAdd = 129,
  kOpFSub = 131,
  kOpFMul = 133,
  kOpFDiv = 136,
};

enum Capability : uint32_t {
  kFloat64 = 10,
  kInt16 = 22,
  kInt8 = 39,
  kStorageBuffer16BitAccess = 4433,
  kStorageBuffer8BitAccess = 4448,
  kSignedZeroInfNanPreserve = 4466,
};

constexpr uint32_t kNoContractionDecoration = 42;
constexpr uint32_t kSignedZeroInfNanPreserveMode = 4461;

struct Instruction {
  uint32_t opcode;
  std::vector<uint32_t> operands;
};

std::vector<Instruction> Decode(const Spirv& module) {
  std::vector<Instruction> instructions;
  for (auto words = std::span(module).subspan(kHeaderWords); !words.empty();) {
    const uint32_t length = words[0] >> 16;
    instructions.push_back({words[0] & 0xffff, {words.begin() + 1, words.begin() + length}});
    words = words.subspan(length);
  }
  return instructions;
}

bool Declares(const std::vector<Instruction>& instructions, Capability capability) {
  return std::any_of(instructions.begin(), instructions.end(), [&](const Instruction& each) {
    return each.opcode == kOpCapability && each.operands[0] == capability;
  });
}

}  // namespace

Spirv WithExactFloats(const Spirv& module) {
  const std::vector<Instruction> instructions = Decode(module);
  Spirv result(module.begin(), module.begin() + kHeaderWords);
  auto append = [&](uint32_t opcode, const std::vector<uint32_t>& operands) {
    result.push_back(static_cast<uint32_t>(operands.size() + 1) << 16 | opcode);
    result.insert(result.end(), operands.begin(), operands.end());
  };
  auto decorate_arithmetic = [&] {
    for (const auto& [opcode, operands] : instructions) {
      if (opcode == kOpFNegate || opcode == kOpFAdd || opcode == kOpFSub || opcode == kOpFMul ||
          opcode == kOpFDiv) {
        append(kOpDecorate, {operands[1], kNoContractionDecoration});
      }
    }
  };

  // Capabilities come first, modes after the entry point, and decorations before the first type.
  append(kOpCapability, {kSignedZeroInfNanPreserve});
  bool has_types = false;
  for (const auto& [opcode, operands] : instructions) {
    if (!has_types && opcode >= kOpTypeVoid && opcode <= kOpTypeForwardPointer) {
      has_types = true;
      decorate_arithmetic();
    }
    append(opcode, operands);
    if (opcode != kOpEntryPoint) continue;
    append(kOpExecutionMode, {operands[1], kSignedZeroInfNanPreserveMode, 32});
    if (Declares(instructions, kFloat64)) {
      append(kOpExecutionMode, {operands[1], kSignedZeroInfNanPreserveMode, 64});
    }
  }
  return result;
}

std::vector<std::string> FeaturesOf(const Spirv& module) {
  const std::vector<Instruction> instructions = Decode(module);
  auto has = [&](Capability capability) { return Declares(instructions, capability); };
  std::vector<std::string> features;
  if (has(kFloat64)) features.emplace_back("float64");
  if (has(kInt16) || has(kStorageBuffer16BitAccess)) features.emplace_back("int16");
  if (has(kInt8) || has(kStorageBuffer8BitAccess)) features.emplace_back("int8");
  return features;
}

}  // namespace tvm::codegen
