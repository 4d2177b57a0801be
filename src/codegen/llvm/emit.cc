#include "codegen/llvm/emit.h"

#include <llvm/IR/MDBuilder.h>

#include "codegen/llvm/code_emitter.h"
#include "support/error.h"

namespace tvm::codegen {
namespace {

/// Writes one routine for a CPU.
class RoutineEmitter : public CodeEmitter {
 public:
  RoutineEmitter(const Program& program, llvm::Module& module)
      : CodeEmitter(module), program_(program) {}

  void EmitRoutine(const Routine& routine);

 private:
  void EmitLoop(const tir::For& loop) override;
  void EmitAllocation(const tir::Allocate& allocate) override;
  void EmitInstruction(const tir::Instruction& launch) override;
  void EmitCheck(Value* condition, ErrorKind kind, const std::string& message,
                 const std::function<std::vector<Value*>()>& values) override {
    FailUnless(condition, [&] { RaiseError(kind, message, values()); });
  }
  llvm::Align AlignmentOf(DataType dtype) const override { return llvm::Align(dtype.bytes()); }

  llvm::Function* Declare(const Routine& routine);
  Value* CallRoutine(const std::string& name, llvm::ArrayRef<Value*> arguments);
  /// Unless `condition` holds, runs `report`, frees the workspace and returns -1.
  void FailUnless(Value* condition, const std::function<void()>& report = nullptr);
  void RaiseError(ErrorKind kind, const std::string& message, const std::vector<Value*>& values);

  const Program& program_;
  /// What the enclosing scopes took from the workspace, outermost first.
  std::vector<Value*> workspace_;
};

void RoutineEmitter::EmitRoutine(const Routine& routine) {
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

void RoutineEmitter::EmitLoop(const tir::For& loop) {
  if (loop.kind == tir::ForKind::kParallel) {
    const Launch& launch = program_.launches.at(loop.var);
    Value* status =
        CallRoutine("tvm_parallel_launch",
                    {module_.getFunction(launch.task), Binding(launch.closure), Emit(loop.extent)});
    FailUnless(builder_.CreateIsNull(status));
    return;
  }

  EmitSerialLoop(loop);
}

void RoutineEmitter::EmitAllocation(const tir::Allocate& allocate) {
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
  EmitOnStack(allocate, kAllocationAlignment);
}

void RoutineEmitter::EmitInstruction(const tir::Instruction& launch) {
  Value* status = CallRoutine("tvm_launch_kernel", {Emit(launch.args[0]), Emit(launch.args[1])});
  FailUnless(builder_.CreateIsNull(status));
}

}  // namespace

void EmitProgram(const Program& program, LLVMModuleRef module) {
  for (const Routine& routine : program.routines) {
    RoutineEmitter(program, *llvm::unwrap(module)).EmitRoutine(routine);
  }
}

}  // namespace tvm::codegen
