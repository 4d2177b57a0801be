#include "plan/assembler.h"

#include <algorithm>
#include <utility>

#include "plan/storage.h"
#include "support/error.h"
#include "tir/op.h"

namespace tvm::plan {

void Assembler::CheckFitsBuffer(const graph::Value& tensor) const {
  const int64_t bytes = tensor->type.is_static() ? tir::AsInt(ByteSize(tensor->type)).value() : 0;
  if (bytes <= std::min(plan_.buffer_bytes, kLargestBytes)) return;
  const std::string subject = Text("the tensor \"", tensor->name, "\" of shape ",
                                   ListText(tensor.shape()), " takes ", bytes, " bytes");
  if (bytes > kLargestBytes) throw InvalidInput(subject, ", which is too large: the limit is 2^48");
  throw Unsupported(subject, ", but one buffer of the target holds at most ", plan_.buffer_bytes,
                    ". If the device allows more, set max_buffer_bytes in the target.");
}

Address Assembler::AddressOfConstant(const graph::Value& constant) {
  CheckFitsBuffer(constant);
  const int64_t offset = plan_.constants.Add(constant);
  // Only a constant that is new, and so the last, can take the last part beyond the limit.
  std::vector<uint64_t>& cuts = plan_.program.constant_cuts;
  const auto part = static_cast<int64_t>(cuts.empty() ? 0 : cuts.back());
  if (plan_.constants.bytes() - part > plan_.buffer_bytes) cuts.push_back(offset);
  return {runtime::kConstantsBuffer, offset};
}

void Assembler::Emit(Opcode opcode, std::vector<uint32_t> operands) {
  function_.code.push_back({opcode, std::move(operands)});
}

std::vector<BufferId> Assembler::ReserveScratch(const std::vector<tir::Expr>& sizes) {
  Emit(Opcode::kReserve, {frame_.SlotOf(sizes[0])});
  std::vector<BufferId> buffers{runtime::kScratchBuffer};
  tir::Expr total = sizes[0];
  for (size_t i = 1; i < sizes.size(); ++i) {
    buffers.push_back(Allocate(sizes[i]));
    total = total + sizes[i];
  }
  const std::optional<int64_t> fixed = tir::AsInt(total);
  std::optional<int64_t>& most = plan_.scratch_bytes;
  most = fixed && most ? std::max(fixed, most) : std::nullopt;
  return buffers;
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
  work_.AddLaunch(node);

  if (const auto reason = attributes.GetOr<std::string>("slow_path", ""); !reason.empty()) {
    plan_.slow_paths[reason].push_back(node.sources.empty() ? name : node.sources.front());
  }
}

void Assembler::EndStretch() {
  work_.EndStretch();
  std::vector<runtime::Instruction>& code = function_.code;
  for (const tir::PrimFunc& prepare : frame_.FinishStretch())
    code.insert(code.begin() + stretch_begin_++,
                {Opcode::kPrepare, {AddRoutine(prepare, "prepare")}});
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
