#include "plan/listing.h"

#include <sstream>

#include "support/text.h"

namespace tvm::plan {
namespace {

using runtime::HostFunction;

std::string BufferText(runtime::BufferId buffer) {
  constexpr const char* kFixedNames[] = {"null", "constants", "scratch"};
  return buffer < runtime::kFixedBufferCount ? kFixedNames[buffer] : Text("b", buffer);
}

std::string OperandText(char kind, uint32_t operand, const runtime::Program& program,
                        const HostFunction& function) {
  switch (kind) {
    case 'r':
      return program.routines[operand].symbol;
    case 'o':
      return "(" + function.origins[operand] + ")";
    case 'b':
      return BufferText(operand);
    case 's':
      return function.slots[operand] == 0 ? Text("s", operand)
                                          : Text("s", operand, "=", function.slots[operand]);
    default:
      return Text("@", operand);
  }
}

}  // namespace

std::string ListProgram(const runtime::Program& program) {
  std::ostringstream text;
  for (const HostFunction& function : program.functions) {
    text << "function " << function.name << "\n";
    const auto list = [&](const char* role, const auto& tensors) {
      for (const auto& tensor : tensors) {
        text << "  " << role << " \"" << tensor.name << "\" " << BufferText(tensor.buffer) << "\n";
      }
    };
    list("input", function.inputs);
    list("output", function.outputs);
    list("state", function.states);
    for (size_t position = 0; position < function.code.size(); ++position) {
      const runtime::Instruction& instruction = function.code[position];
      const std::string kinds = runtime::OperandKinds(instruction);
      text << "  @" << position << " " << runtime::NameOf(instruction.opcode);
      for (size_t i = 0; i < kinds.size(); ++i) {
        text << " " << OperandText(kinds[i], instruction.operands[i], program, function);
      }
      text << "\n";
    }
  }
  return text.str();
}

}  // namespace tvm::plan
