#include "codegen/gpu/kernel_uses.h"

#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::codegen {
namespace {

/// A thread has about this many registers, so a longer loop cannot keep its array in them.
constexpr int64_t kLongestUnrolledLoop = 128;

}  // namespace

KernelUses::KernelUses(const lower::DeviceKernel& kernel) : unaliased_(kernel.unaliased) {
  auto note_access = [&](const tir::Buffer& buffer, const tir::Expr& index) {
    if (buffer->scope != tir::Scope::kLocal) return;
    for (const tir::Var& var : tir::FreeVars(index)) local_subscripts_.insert(var);
  };
  tir::VisitStmts(kernel.body, [&](const tir::Stmt& stmt) {
    if (const auto* store = stmt.As<tir::Store>()) {
      written_.insert(store->buffer);
      note_access(store->buffer, store->indices[0]);
    } else if (const auto* instruction = stmt.As<tir::Instruction>()) {
      has_barrier_ |= instruction->op == tir::InstructionOp::kBarrier;
      if (instruction->op == tir::InstructionOp::kExchange) {
        written_.insert(instruction->args[1].As<tir::Call>()->args[0].As<tir::Load>()->buffer);
      }
    }
  });
  tir::VisitExprs(kernel.body, [&](const tir::Expr& expr) {
    if (const auto* load = expr.As<tir::Load>()) note_access(load->buffer, load->indices[0]);
  });
}

bool KernelUses::CarriesMessages(const tir::Buffer& buffer) const {
  return has_barrier_ && (IsWritten(buffer) || !unaliased_);
}

// Compilers move the accesses of a restricted pointer across barriers.
bool KernelUses::IsRestricted(const tir::Buffer& buffer) const {
  return unaliased_ && !CarriesMessages(buffer);
}

bool KernelUses::NeedsUnrolling(const tir::For& loop) const {
  std::optional<int64_t> extent = tir::AsInt(loop.extent);
  return extent && *extent <= kLongestUnrolledLoop && local_subscripts_.contains(loop.var);
}

}  // namespace tvm::codegen
