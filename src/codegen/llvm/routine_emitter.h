#pragma once

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/Module.h>

#include <functional>
#include <vector>

#include "codegen/program.h"

namespace tvm::codegen {

/// Writes one routine as an LLVM function. A bool is an i1 in registers and a byte in memory, and
/// float16 and bfloat16 are i16.
class RoutineEmitter {
 public:
  RoutineEmitter(const Program& program, llvm::Module& module)
      : program_(program), module_(module), builder_(module.getContext()) {}

  void EmitRoutine(const Routine& routine);

 private:
  using Value = llvm::Value;

  // statements.cc
  llvm::Function* Declare(const Routine& routine);
  Value*& Binding(const tir::Param& param);
  void Emit(const tir::Stmt& stmt);
  void Emit(const tir::Store& store);
  void Emit(const tir::Sequence& sequence);
  void Emit(const tir::For& loop);
  void Emit(const tir::While& loop);
  void Emit(const tir::If& branch);
  void Emit(const tir::Bind& bind);
  void Emit(const tir::Allocate& allocate);
  void Emit(const tir::View& view);
  void Emit(const tir::Evaluate& evaluate);
  void Emit(const tir::Assert& check);
  void Emit(const tir::Block& block);
  void Emit(const tir::Tile& tile);
  void Emit(const tir::Instruction& launch);
  llvm::BasicBlock* NewBlock(const llvm::Twine& name);
  llvm::AllocaInst* StackSlot(llvm::Type* type, uint64_t count, const llvm::Twine& name);
  Value* CallRoutine(const std::string& name, llvm::ArrayRef<Value*> arguments);
  /// Unless `condition` holds, runs `report`, frees the workspace and returns -1.
  void FailUnless(Value* condition, const std::function<void()>& report = nullptr);
  void RaiseError(ErrorKind kind, const std::string& message, const std::vector<Value*>& values);

  // expressions.cc
  llvm::Type* TypeOf(DataType dtype);
  llvm::Type* StoredTypeOf(DataType dtype);
  Value* Emit(const tir::Expr& expr);
  Value* Emit(const tir::IntImm& constant);
  Value* Emit(const tir::FloatImm& constant);
  Value* Emit(const tir::StringImm& text);
  Value* Emit(const tir::Variable& variable);
  Value* Emit(const tir::Cast& cast);
  Value* Emit(const tir::Binary& binary);
  Value* Emit(const tir::Select& select);
  Value* Emit(const tir::Load& load);
  Value* Emit(const tir::Ramp& ramp);
  Value* Emit(const tir::Broadcast& broadcast);
  Value* Emit(const tir::Let& let);
  Value* Convert(Value* value, DataType from, DataType to);
  Value* FloatBinary(tir::BinaryOp op, Value* a, Value* b);
  Value* IntegerBinary(tir::BinaryOp op, bool is_signed, Value* a, Value* b);
  Value* Index(const tir::Expr& index);
  /// One address for a scalar or contiguous access, or else a vector of them.
  Value* Address(const tir::Buffer& buffer, const tir::Expr& index, bool in_bounds);

  // intrinsics.cc
  Value* Emit(const tir::Call& call);
  Value* Math(const tir::Call& call);
  Value* Choose(const tir::Call& call);
  Value* CheckedIndex(const tir::Call& call);

  const Program& program_;
  llvm::Module& module_;
  llvm::IRBuilder<> builder_;
  llvm::Function* function_ = nullptr;
  /// The value of each variable and the address of each buffer, by its node.
  std::unordered_map<const void*, Value*> bindings_;
  /// What the enclosing scopes took from the workspace, outermost first.
  std::vector<Value*> workspace_;
};

}  // namespace tvm::codegen
