#include "cuda_emulator/compiler/translate.h"

#include <algorithm>
#include <cctype>

#include "cuda_emulator/compiler/tokens.h"
#include "cuda_emulator/device/instructions.h"
#include "cuda_emulator/failure.h"

namespace cuda_emulator {
namespace {

struct AsmOperand {
  std::string_view expression;
  bool readable = true;
  bool writable = false;
};

struct AsmStatement {
  std::string text;
  std::vector<AsmOperand> operands;
};

AsmStatement ParseAsm(Tokens statement) {
  std::vector<Tokens> sections = Split(Parenthesized(statement), ":");
  sections.resize(3);  // The text, the outputs and the inputs.
  AsmStatement result;
  for (std::string_view literal : sections[0]) result.text += literal.substr(1, literal.size() - 2);
  for (Tokens section : {sections[1], sections[2]}) {
    for (Tokens operand : Split(section, ",")) {
      const char use = operand[0][1];
      result.operands.push_back(
          {TextOf(Parenthesized(operand)), use != '=', use == '=' || use == '+'});
    }
  }
  return result;
}

/// A call that passes the operands in the order in which the instruction's own text names them.
std::string TranslateAsm(Tokens tokens, int arch) {
  const AsmStatement statement = ParseAsm(tokens);
  const std::string_view text = statement.text;
  const size_t opcode_size = std::min(text.find_first_of(" ;"), text.size());

  std::string shape;
  std::vector<AsmOperand> operands;
  std::string_view previous;
  for (std::string_view token : Tokenize(text.substr(opcode_size))) {
    if (std::isdigit(token[0])) {
      operands.push_back(previous == "%" ? statement.operands.at(std::stoi(std::string(token)))
                                         : AsmOperand{token});
      shape += '_';
    } else if (token != "%" && token != ";") {
      shape += token;
    }
    previous = token;
  }

  const std::vector<Instruction>& known = Instructions();
  const auto instruction = std::find_if(known.begin(), known.end(), [&](const Instruction& entry) {
    return entry.opcode == text.substr(0, opcode_size) && entry.shape == shape;
  });
  Require(instruction != known.end(), CUDA_ERROR_INVALID_PTX, "the emulator does not model \"",
          text, '"');
  Require(arch >= instruction->least_arch, CUDA_ERROR_INVALID_PTX, instruction->opcode,
          " needs sm_", instruction->least_arch);

  std::string call = Join("cuda_emulator::Execute(", instruction - known.begin());
  for (int i = 0; const AsmOperand& operand : operands) {
    const bool is_result = i++ < instruction->results;
    Require(is_result ? operand.writable : operand.readable, CUDA_ERROR_INVALID_PTX, '"', text,
            is_result ? "\" writes the input " : "\" reads the output ", operand.expression);
    call += Join(", (", operand.expression, ')');
  }
  return call + ')';
}

/// A reference to the member of a struct that has the same declaration, and so the same alignment.
std::string TranslateShared(Tokens declaration, size_t number) {
  const std::string_view name = Before(declaration, "[").back();
  const std::string type = Join("Shared", number);
  std::string member;
  bool is_dynamic = false;
  for (std::string_view token : declaration) {
    is_dynamic |= token == "extern";
    if (is_dynamic && token == "]") member += '1';
    if (token != "extern" && token != "__shared__") member += Join(token, ' ');
  }
  const std::string address =
      is_dynamic ? "dynamic_shared()"
                 : Join("static_shared(", number, ", sizeof(", type, "), alignof(", type, "))");
  return Join("struct ", type, " { ", member, "; }; auto& ", name, " = static_cast<", type,
              "*>(cuda_emulator::cuda_emulator_", address, ")->", name);
}

/// `tokens` start at `__global__`.
std::string EntryOf(Tokens tokens) {
  const Tokens signature = Before(tokens, "{");
  std::string_view name, bounds;
  for (size_t i = 0; i + 1 < signature.size() && name.empty(); ++i) {
    if (signature[i] == "__launch_bounds__") {
      bounds = TextOf(Parenthesized(signature.subspan(i)));
    } else if (signature[i + 1] == "(") {
      name = signature[i];
    }
  }
  return Join("extern \"C\" __attribute__((visibility(\"default\"))) const auto ",
              "cuda_emulator_entry_", name, " = cuda_emulator::Launcher<", name, ">::Entry(",
              bounds, ");\n");
}

}  // namespace

std::string TranslateForHost(const Program& program) {
  const std::vector<std::string_view> tokens = Tokenize(program.source);
  std::string result, entries;
  const char* copied = program.source.data();
  for (size_t i = 0; i < tokens.size(); ++i) {
    const Tokens rest = Tokens(tokens).subspan(i);
    if (rest[0] == "__global__") entries += EntryOf(rest);
    const bool is_asm = rest[0] == "asm" || rest[0] == "__asm__";
    const bool is_shared = rest[0] == "__shared__" ||
                           (rest[0] == "extern" && rest.size() > 1 && rest[1] == "__shared__");
    if (!is_asm && !is_shared) continue;

    const Tokens statement = Before(rest, ";");
    const std::string_view text = TextOf(statement);
    result.append(copied, text.data());
    result += is_asm ? TranslateAsm(statement, program.arch) : TranslateShared(statement, i);
    result.append(std::count(text.begin(), text.end(), '\n'), '\n');
    copied = text.data() + text.size();
    i += statement.size();
  }
  return result + copied + '\n' + entries;
}

}  // namespace cuda_emulator
