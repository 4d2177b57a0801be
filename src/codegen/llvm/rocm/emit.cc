#include "codegen/llvm/rocm/emit.h"

#include <llvm/IR/IntrinsicsAMDGPU.h>

#include "codegen/expand_operations.h"
#include "codegen/gpu/kernel_uses.h"
#include "codegen/llvm/code_emitter.h"
#include "codegen/program.h"
#include "lower/expand_math.h"
#include "support/error.h"

namespace tvm::codegen {
namespace {

using lower::DeviceKernel;
namespace intrinsic = llvm::Intrinsic;

constexpr unsigned kGlobalAddressSpace = 1;
constexpr unsigned kSharedAddressSpace = 3;
/// Version 5, which every ROCm from 6.0 on loads. Newer LLVMs default to one that needs 6.3.
constexpr uint32_t kCodeObjectVersion = 500;

class KernelEmitter : public CodeEmitter {
 public:
  KernelEmitter(const DeviceKernel& kernel, int wave_size, llvm::Module& module)
      : CodeEmitter(module), kernel_(kernel), uses_(kernel), wave_size_(wave_size) {}

  void EmitKernel() {
    Declare();
    DescribeWorkGroup();
    builder_.SetInsertPoint(NewBlock("entry"));
    BindPositions();
    for (const tir::Buffer& buffer : kernel_.shared) Binding(buffer) = DeclareShared(buffer);
    // A floored remainder expands to a truncated one, which is math again.
    Emit(lower::ExpandAllMath(
        ExpandOperations(lower::ExpandAllMath(kernel_.body), {Float16Casts::kBackend})));
    builder_.CreateRetVoid();
  }

 private:
  void Declare() {
    std::vector<llvm::Type*> types;
    for (const tir::Param& param : kernel_.params) {
      const auto* var = std::get_if<tir::Var>(&param);
      types.push_back(var ? TypeOf(var->dtype()) : builder_.getPtrTy(kGlobalAddressSpace));
    }
    function_ = llvm::Function::Create(
        llvm::FunctionType::get(builder_.getVoidTy(), types, /*isVarArg=*/false),
        llvm::Function::ExternalLinkage, kernel_.name, module_);
    function_->setCallingConv(llvm::CallingConv::AMDGPU_KERNEL);
    function_->setVisibility(llvm::Function::ProtectedVisibility);
    function_->setDoesNotThrow();
    for (llvm::Argument& argument : function_->args()) {
      const tir::Param& param = kernel_.params[argument.getArgNo()];
      Binding(param) = &argument;
      const auto* buffer = std::get_if<tir::Buffer>(&param);
      if (buffer && uses_.IsRestricted(*buffer)) argument.addAttr(llvm::Attribute::NoAlias);
    }
  }

  /// The exact size lets the register allocator use all that a work-group of it may have.
  void DescribeWorkGroup() {
    std::vector<llvm::Metadata*> sizes;
    int64_t total = 1;
    for (int64_t size : kernel_.threads) {
      sizes.push_back(llvm::ConstantAsMetadata::get(builder_.getInt32(size)));
      total *= size;
    }
    function_->setMetadata("reqd_work_group_size", llvm::MDNode::get(module_.getContext(), sizes));
    function_->addFnAttr("amdgpu-flat-work-group-size",
                         std::to_string(total) + "," + std::to_string(total));
    function_->addFnAttr("uniform-work-group-size", "true");
  }

  Value* Call(intrinsic::ID id, llvm::ArrayRef<Value*> arguments = {}) {
    return builder_.CreateIntrinsic(id, llvm::ArrayRef<llvm::Type*>(), arguments);
  }

  void BindPositions() {
    constexpr std::array kBlocks = {intrinsic::amdgcn_workgroup_id_x,
                                    intrinsic::amdgcn_workgroup_id_y,
                                    intrinsic::amdgcn_workgroup_id_z};
    constexpr std::array kThreads = {intrinsic::amdgcn_workitem_id_x,
                                     intrinsic::amdgcn_workitem_id_y,
                                     intrinsic::amdgcn_workitem_id_z};
    for (size_t axis = 0; axis < kBlocks.size(); ++axis) {
      Binding(kernel_.block_index[axis]) = Call(kBlocks[axis]);
      Binding(kernel_.thread_index[axis]) = Call(kThreads[axis]);
    }
  }

  Value* DeclareShared(const tir::Buffer& buffer) {
    auto* type = llvm::ArrayType::get(StoredTypeOf(buffer->dtype), StackElements(buffer));
    auto* array = new llvm::GlobalVariable(  // The module owns it.
        module_, type, /*isConstant=*/false, llvm::GlobalValue::InternalLinkage,
        llvm::PoisonValue::get(type), kernel_.name + ".shared", nullptr,
        llvm::GlobalValue::NotThreadLocal, kSharedAddressSpace);
    array->setAlignment(llvm::Align(runtime::kGpuTensorAlignment));
    return array;
  }

  void EmitLoop(const tir::For& loop) override {
    llvm::Instruction* repeat = EmitSerialLoop(loop);
    if (!uses_.NeedsUnrolling(loop)) return;
    llvm::LLVMContext& context = module_.getContext();
    llvm::Metadata* unroll =
        llvm::MDNode::get(context, llvm::MDString::get(context, "llvm.loop.unroll.full"));
    // A loop's first property is its own identity.
    llvm::MDNode* properties = llvm::MDNode::getDistinct(context, {nullptr, unroll});
    properties->replaceOperandWith(0, properties);
    repeat->setMetadata(llvm::LLVMContext::MD_loop, properties);
  }

  void EmitAllocation(const tir::Allocate& allocate) override {
    EmitOnStack(allocate, runtime::kGpuTensorAlignment);
  }

  void EmitInstruction(const tir::Instruction& instruction) override {
    const std::vector<tir::Expr>& args = instruction.args;
    switch (instruction.op) {
      case tir::InstructionOp::kBarrier:
        return Barrier();
      case tir::InstructionOp::kShuffleXor:
        return StoreAt(args[0], ShuffleXor(args[1], args[2]));
      case tir::InstructionOp::kExchange:
        return StoreAt(args[0], Exchange(args[1], args[2]));
      default:
        throw InternalError("an AMD GPU cannot run ", tir::Stmt(instruction));
    }
  }

  void EmitCheck(Value*, ErrorKind, const std::string& message,
                 const std::function<std::vector<Value*>()>&) override {
    throw InternalError("the check \"", message, "\" was not lowered");
  }

  llvm::Align AlignmentOf(DataType dtype) const override {
    return llvm::Align(int64_t{dtype.bytes()} * dtype.lanes());
  }

  void StoreAt(const tir::Expr& place, Value* value) { builder_.CreateStore(value, Emit(place)); }

  /// The instruction only waits. It is the fences that order memory.
  void Barrier() {
    const llvm::SyncScope::ID scope = module_.getContext().getOrInsertSyncScopeID("workgroup");
    builder_.CreateFence(llvm::AtomicOrdering::Release, scope);
    Call(intrinsic::amdgcn_s_barrier);
    builder_.CreateFence(llvm::AtomicOrdering::Acquire, scope);
  }

  /// The thread's position in its wave: the number of lanes below it.
  Value* Lane() {
    Value* all = builder_.getInt32(~uint32_t{0});
    Value* low = Call(intrinsic::amdgcn_mbcnt_lo, {all, builder_.getInt32(0)});
    return wave_size_ == 64 ? Call(intrinsic::amdgcn_mbcnt_hi, {all, low}) : low;
  }

  /// Lanes exchange 32 bits at a time, and name one another by byte offsets.
  Value* ShuffleXor(const tir::Expr& value, const tir::Expr& mask) {
    llvm::Type* word = builder_.getInt32Ty();
    llvm::Type* stored = StoredTypeOf(value.dtype());
    llvm::Type* integer = builder_.getIntNTy(stored->getScalarSizeInBits());
    Value* partner = builder_.CreateXor(Lane(), builder_.CreateZExtOrTrunc(Emit(mask), word));
    Value* offset = builder_.CreateShl(partner, 2);
    Value* bits = builder_.CreateBitCast(builder_.CreateZExt(Emit(value), stored), integer);
    Value* result = llvm::Constant::getNullValue(integer);
    for (unsigned shift = 0; shift < integer->getIntegerBitWidth(); shift += 32) {
      Value* sent = builder_.CreateZExtOrTrunc(builder_.CreateLShr(bits, shift), word);
      Value* received = Call(intrinsic::amdgcn_ds_bpermute, {offset, sent});
      received = builder_.CreateShl(builder_.CreateZExtOrTrunc(received, integer), shift);
      result = builder_.CreateOr(result, received);
    }
    return builder_.CreateBitCast(result, stored);
  }

  Value* Exchange(const tir::Expr& place, const tir::Expr& value) {
    Value* address = Emit(place);
    return builder_.CreateAtomicRMW(llvm::AtomicRMWInst::Xchg, address, Emit(value),
                                    llvm::MaybeAlign(), llvm::AtomicOrdering::Monotonic,
                                    module_.getContext().getOrInsertSyncScopeID("agent"));
  }

  const DeviceKernel& kernel_;
  KernelUses uses_;
  int wave_size_;
};

}  // namespace

void EmitAmdgpuKernels(std::span<const DeviceKernel> kernels, const target::GpuFacts& gpu,
                       LLVMModuleRef module_ref) {
  llvm::Module& module = *llvm::unwrap(module_ref);
  module.addModuleFlag(llvm::Module::Error, "amdhsa_code_object_version", kCodeObjectVersion);
  for (const DeviceKernel& kernel : kernels) {
    KernelEmitter(kernel, gpu.subgroup_size, module).EmitKernel();
  }
}

}  // namespace tvm::codegen
