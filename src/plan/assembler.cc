#include "plan/assembler.h"

#include <algorithm>
#include <utility>

#include "support/text.h"
#include "tir/op.h"

namespace tvm::plan {

Address Assembler::AddressOfConstant(const graph::Value& constant) {
  return {runtime::kConstantsBuffer, plan_.constants.Add(constant)};
}

void Assembler::Emit(Opcode opcode, std::vector<uint32_t> operands) {
  function_.code.push_back({opcode, std::move(operands)});
}

void Assembler::ReserveScratch(const tir::Expr& bytes) {
  Emit(Opcode::kReserve, {frame_.SlotOf(bytes)});
  const std::optional<int64_t> fixed = tir::AsInt(bytes);
  std::optional<int64_t>& most = plan_.scratch_bytes;
  most = fixed && most ? std::max(fixed, most) : std::nullopt;
}

BufferId Assembler::Allocate(const tir::Expr& bytes) {
  const BufferId buffer = NewBuffer();
  frame_.CheckSize(bytes);
  Emit(Opcode::kAllocate, {buffer, frame_.SlotOf(bytes)});
  return buffer;
}

void Assembler::Copy(const Address& to, const Address& from, const tir::Expr& bytes) {
  Emit(Opcode::kCopy, {to.buffer, frame_.SlotOf(to.offset), from.buffer, frame_.SlotOf(from.offset),
                       frame_.SlotOf(bytes)});
}

BufferId Assembler::CopyToNewBlock(const Address& from, const tir::Expr& bytes) {
  const BufferId buffer = Allocate(bytes);
  Copy({buffer}, from, bytes);
  return buffer;
}

void Assembler::Load(Opcode opcode, Slot slot, const Address& from) {
  Emit(opcode, {slot, from.buffer, frame_.SlotOf(from.offset)});
}

void Assembler::Set(Slot slot, const tir::Expr& value) {
  Emit(Opcode::kAdd, {slot, frame_.SlotOf(value), frame_.SlotOf(0)});
}

void Assembler::Launch(const graph::Node& node, const std::vector<Address>& tensors) {
  const graph::Attributes& attributes = node.attributes;
  const auto& name = attributes.Get<std::string>("name");
  const auto& kernel = attributes.Get<tir::PrimFunc>("kernel");
  const auto symbols = attributes.GetOr<graph::Exprs>("symbols", {});
  if (kernel->params.size() != tensors.size() + symbols.size()) {
    throw InternalError("the kernel ", name, " has ", kernel->params.size(), " parameters for ",
                        tensors.size(), " tensors and ", symbols.size(), " symbols");
  }

  std::vector<uint32_t> operands{AddRoutine(kernel, name),
                                 static_cast<uint32_t>(function_.origins.size())};
  function_.origins.push_back(Join(node.sources));
  for (const Address& tensor : tensors) {
    operands.insert(operands.end(), {tensor.buffer, frame_.SlotOf(tensor.offset)});
  }
  for (const tir::Expr& symbol : symbols) {
    operands.insert(operands.end(), {runtime::kNullBuffer, frame_.SlotOf(symbol)});
  }
  Emit(Opcode::kLaunch, std::move(operands));

  if (const auto reason = attributes.GetOr<std::string>("slow_path", ""); !reason.empty()) {
    plan_.slow_paths[reason].push_back(node.sources.empty() ? name : node.sources.front());
  }
}

void Assembler::EndStretch() {
  std::vector<runtime::Instruction>& code = function_.code;
  if (const auto prepare = frame_.FinishStretch()) {
    code.insert(code.begin() + stretch_begin_,
                {Opcode::kPrepare, {AddRoutine(*prepare, "prepare")}});
  }
  stretch_begin_ = static_cast<uint32_t>(code.size());
}

uint32_t Assembler::Label() {
  EndStretch();
  return stretch_begin_;
}

uint32_t Assembler::JumpUnlessLess(Slot a, Slot b) {
  Emit(Opcode::kJumpUnlessLess, {a, b, 0});
  return Label() - 1;
}

uint32_t Assembler::Jump() {
  const Slot zero = frame_.SlotOf(0);
  return JumpUnlessLess(zero, zero);
}

runtime::HostFunction Assembler::Finish() {
  EndStretch();
  function_.slots = frame_.initial_values();
  return std::move(function_);
}

uint32_t Assembler::AddRoutine(const tir::PrimFunc& func, const std::string& name) {
  const uint32_t index = plan_.routines.Add(func, name);
  if (index == plan_.program.routines.size()) {
    plan_.program.routines.push_back({plan_.routines.entries()[index].name, name});
  }
  return index;
}

}  // namespace tvm::plan
