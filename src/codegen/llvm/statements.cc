#include <llvm/IR/MDBuilder.h>

#include "codegen/llvm/emit.h"
#include "codegen/llvm/routine_emitter.h"
#include "support/error.h"
#include "support/interrupt.h"

namespace tvm::codegen {

void EmitProgram(const Program& program, LLVMModuleRef module) {
  for (const Routine& routine : program.routines) {
    RoutineEmitter(program, *llvm::unwrap(module)).EmitRoutine(routine);
  }
}

void RoutineEmitter::EmitRoutine(const Routine& routine) {
  llvm::FastMathFlags flags;
  flags.setAllowContract();
  builder_.setFastMathFlags(flags);

  function_ = Declare(routine);
  builder_.SetInsertPoint(NewBlock("entry"));
  Emit(routine.body);
  Value* status = builder_.getInt32(0);
  if (routine.callee) {
    const Routine& callee = program_.routines[*routine.callee];
    std::vector<Value*> arguments;
    for (const tir::Param& param : callee.params) {
      arguments.push_back(Binding(param));
      if (!arguments.back()) throw InternalError(routine.name, " uses a name that nothing binds");
    }
    status = CallRoutine(callee.name, arguments);
  }
  builder_.CreateRet(status);
}

llvm::Function* RoutineEmitter::Declare(const Routine& routine) {
  std::vector<llvm::Type*> types;
  for (const tir::Param& param : routine.params) {
    const auto* var = std::get_if<tir::Var>(&param);
    types.push_back(TypeOf(var ? var->dtype() : DataType::Handle()));
  }
  auto* function = llvm::Function::Create(
      llvm::FunctionType::get(builder_.getInt32Ty(), types, /*isVarArg=*/false),
      routine.exported ? llvm::Function::ExternalLinkage : llvm::Function::InternalLinkage,
      routine.name, module_);
  function->setDoesNotThrow();
  for (llvm::Argument& argument : function->args()) {
    const tir::Param& param = routine.params[argument.getArgNo()];
    Binding(param) = &argument;
    std::visit([&](const auto& named) { argument.setName(named->name.c_str()); }, param);
    const auto* buffer = std::get_if<tir::Buffer>(&param);
    if (buffer && routine.unaliased.contains(*buffer)) argument.addAttr(llvm::Attribute::NoAlias);
  }
  return function;
}

llvm::Value*& RoutineEmitter::Binding(const tir::Param& param) {
  return bindings_[std::visit([](const auto& named) -> const void* { return named.get(); }, param)];
}

llvm::BasicBlock* RoutineEmitter::NewBlock(const llvm::Twine& name) {
  return llvm::BasicBlock::Create(module_.getContext(), name, function_);
}

llvm::AllocaInst* RoutineEmitter::StackSlot(llvm::Type* type, uint64_t count,
                                            const llvm::Twine& name) {
  // Only a slot in the entry block has a fixed place in the frame, or can move to registers.
  llvm::BasicBlock& entry = function_->getEntryBlock();
  return llvm::IRBuilder<>(&entry, entry.begin())
      .CreateAlloca(llvm::ArrayType::get(type, count), nullptr, name);
}

llvm::Value* RoutineEmitter::CallRoutine(const std::string& name,
                                         llvm::ArrayRef<Value*> arguments) {
  return builder_.CreateCall(module_.getFunction(name), arguments);
}

void RoutineEmitter::FailUnless(Value* condition, const std::function<void()>& report) {
  llvm::BasicBlock* failed = NewBlock("failed");
  llvm::BasicBlock* passed = NewBlock("passed");
  builder_.CreateCondBr(condition, passed, failed,
                        llvm::MDBuilder(module_.getContext()).createLikelyBranchWeights());
  builder_.SetInsertPoint(failed);
  if (report) report();
  for (Value* memory : llvm::reverse(workspace_)) CallRoutine(program_.FreeFunction(), {memory});
  builder_.CreateRet(llvm::ConstantInt::getSigned(builder_.getInt32Ty(), -1));
  builder_.SetInsertPoint(passed);
}

void RoutineEmitter::RaiseError(ErrorKind kind, const std::string& message,
                                const std::vector<Value*>& values) {
  llvm::Type* type = builder_.getInt64Ty();
  Value* array = StackSlot(type, values.size(), "values");
  builder_.CreateLifetimeStart(array);
  for (size_t position = 0; position < values.size(); ++position) {
    builder_.CreateStore(values[position], builder_.CreateConstGEP1_64(type, array, position));
  }
  CallRoutine("tvm_raise_error",
              {builder_.getInt32(static_cast<int>(kind)), builder_.CreateGlobalString(message),
               array, builder_.getInt32(values.size())});
  builder_.CreateLifetimeEnd(array);
}

void RoutineEmitter::Emit(const tir::Stmt& stmt) {
  CheckInterrupt();
  stmt.Visit([this](const auto& node) { Emit(node); });
}

void RoutineEmitter::Emit(const tir::Store& store) {
  Value* value = builder_.CreateZExt(Emit(store.value), StoredTypeOf(store.value.dtype()));
  Value* address = Address(store.buffer, store.indices[0], !store.mask.defined());
  Value* mask = store.mask.defined() ? Emit(store.mask) : nullptr;
  llvm::Align alignment(store.buffer->dtype.bytes());
  if (address->getType()->isVectorTy()) {
    builder_.CreateMaskedScatter(value, address, alignment, mask);
  } else if (mask) {
    if (store.value.dtype().is_scalar()) {
      value = builder_.CreateVectorSplat(1, value);
      mask = builder_.CreateVectorSplat(1, mask);
    }
    builder_.CreateMaskedStore(value, address, alignment, mask);
  } else {
    builder_.CreateAlignedStore(value, address, alignment);
  }
}

void RoutineEmitter::Emit(const tir::Sequence& sequence) {
  for (const tir::Stmt& stmt : sequence.stmts) Emit(stmt);
}

void RoutineEmitter::Emit(const tir::For& loop) {
  Value* extent = Emit(loop.extent);
  if (loop.kind == tir::ForKind::kParallel) {
    const Launch& launch = program_.launches.at(loop.var);
    Value* status = CallRoutine(
        "tvm_parallel_launch", {module_.getFunction(launch.task), Binding(launch.closure), extent});
    FailUnless(builder_.CreateIsNull(status));
    return;
  }

  llvm::Type* type = extent->getType();
  Value* zero = llvm::ConstantInt::get(type, 0);
  bool is_signed = loop.extent.dtype().is_int();
  llvm::BasicBlock* before = builder_.GetInsertBlock();
  llvm::BasicBlock* body = NewBlock("for");
  llvm::BasicBlock* after = NewBlock("for.end");
  builder_.CreateCondBr(IntegerBinary(tir::BinaryOp::kLess, is_signed, zero, extent), body, after);

  builder_.SetInsertPoint(body);
  llvm::PHINode* index = builder_.CreatePHI(type, 2, loop.var->name.c_str());
  index->addIncoming(zero, before);
  Binding(loop.var) = index;
  Emit(loop.body);
  Value* next = builder_.CreateAdd(index, llvm::ConstantInt::get(type, 1), "", true, is_signed);
  index->addIncoming(next, builder_.GetInsertBlock());
  builder_.CreateCondBr(builder_.CreateICmpNE(next, extent), body, after);
  after->moveAfter(builder_.GetInsertBlock());
  builder_.SetInsertPoint(after);
}

void RoutineEmitter::Emit(const tir::While& loop) {
  llvm::BasicBlock* test = NewBlock("while");
  llvm::BasicBlock* body = NewBlock("while.body");
  llvm::BasicBlock* after = NewBlock("while.end");
  builder_.CreateBr(test);
  builder_.SetInsertPoint(test);
  builder_.CreateCondBr(Emit(loop.condition), body, after);
  builder_.SetInsertPoint(body);
  Emit(loop.body);
  builder_.CreateBr(test);
  builder_.SetInsertPoint(after);
}

void RoutineEmitter::Emit(const tir::If& branch) {
  Value* condition = Emit(branch.condition);
  llvm::BasicBlock* then_block = NewBlock("then");
  llvm::BasicBlock* else_block = NewBlock("else");
  llvm::BasicBlock* after = NewBlock("if.end");
  builder_.CreateCondBr(condition, then_block, else_block);
  builder_.SetInsertPoint(then_block);
  Emit(branch.then_case);
  builder_.CreateBr(after);
  builder_.SetInsertPoint(else_block);
  if (branch.else_case.defined()) Emit(branch.else_case);
  builder_.CreateBr(after);
  builder_.SetInsertPoint(after);
}

void RoutineEmitter::Emit(const tir::Bind& bind) {
  Binding(bind.var) = Emit(bind.value);
  Emit(bind.body);
}

void RoutineEmitter::Emit(const tir::Allocate& allocate) {
  const tir::Buffer& buffer = allocate.buffer;
  if (auto bytes = program_.workspace_bytes.find(buffer); bytes != program_.workspace_bytes.end()) {
    Value* memory = CallRoutine(program_.AllocateFunction(), {Emit(bytes->second)});
    FailUnless(builder_.CreateIsNotNull(memory));
    Binding(buffer) = memory;
    workspace_.push_back(memory);
    Emit(allocate.body);
    workspace_.pop_back();
    CallRoutine(program_.FreeFunction(), {memory});
    return;
  }
  llvm::AllocaInst* slot =
      StackSlot(StoredTypeOf(buffer->dtype), StackElements(buffer), buffer->name.c_str());
  slot->setAlignment(llvm::Align(kAllocationAlignment));
  Binding(buffer) = slot;
  builder_.CreateLifetimeStart(slot);
  Emit(allocate.body);
  builder_.CreateLifetimeEnd(slot);
}

void RoutineEmitter::Emit(const tir::View& view) {
  Binding(view.buffer) = Emit(view.address);
  Emit(view.body);
}

void RoutineEmitter::Emit(const tir::Evaluate& evaluate) { Emit(evaluate.value); }

void RoutineEmitter::Emit(const tir::Assert& check) {
  FailUnless(Emit(check.condition), [&] {
    std::vector<Value*> values;
    for (const tir::Expr& value : check.values) {
      values.push_back(Convert(Emit(value), value.dtype(), tir::kIndexType));
    }
    RaiseError(check.error, check.message, values);
  });
}

void RoutineEmitter::Emit(const tir::Block& block) {
  throw InternalError("the block \"", block.name, "\" was not lowered");
}

void RoutineEmitter::Emit(const tir::Tile&) { throw InternalError("a tile was not lowered"); }

void RoutineEmitter::Emit(const tir::Instruction& launch) {
  Value* status = CallRoutine("tvm_launch_kernel", {Emit(launch.args[0]), Emit(launch.args[1])});
  FailUnless(builder_.CreateIsNull(status));
}

}  // namespace tvm::codegen
