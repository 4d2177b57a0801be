#include "codegen/backend.h"

#include <llvm-c/Analysis.h>
#include <llvm-c/Core.h>
#include <llvm-c/IRReader.h>
#include <llvm-c/Target.h>
#include <llvm-c/TargetMachine.h>
#include <llvm-c/Transforms/PassBuilder.h>
#include <llvm/Config/llvm-config.h>

#include <cstring>
#include <memory>
#include <mutex>

#include "codegen/llvm/emit.h"
#include "codegen/llvm/link.h"
#include "codegen/llvm/prelude.h"
#include "codegen/scratch_folder.h"
#include "support/error.h"
#include "support/interrupt.h"

namespace tvm::codegen {
namespace {

/// The loop IR arrives vectorized and unrolled, so LLVM only has to put local buffers in registers,
/// share and hoist address arithmetic, and tidy up.
constexpr auto kPipeline =
    "globaldce,"
    "function(sroa,early-cse<memssa>,simplifycfg,instcombine<no-verify-fixpoint>,sroa,"
    "loop-mssa(licm),early-cse<memssa>,adce,simplifycfg)";

template <typename T>
std::unique_ptr<T, void (*)(T*)> Own(T* object, void (*dispose)(T*)) {
  return {object, dispose};
}

std::string TakeMessage(char* message) { return Own(message, LLVMDisposeMessage).get(); }

auto MakeMachine(const target::Target& target) {
  static std::once_flag initialized;
  std::call_once(initialized, [] {
    LLVMInitializeAllTargetInfos();
    LLVMInitializeAllTargets();
    LLVMInitializeAllTargetMCs();
    LLVMInitializeAllAsmPrinters();
  });
  LLVMTargetRef architecture = nullptr;
  char* problem = nullptr;
  if (LLVMGetTargetFromTriple(target.triple.c_str(), &architecture, &problem)) {
    throw Unsupported("this LLVM cannot compile for ", target.triple, ": ", TakeMessage(problem));
  }
  // Naming the real CPU here would turn on features that the loader does not check.
  const char* baseline = target.triple.starts_with("x86_64") ? "x86-64" : "generic";
  std::string features = target.features.empty() ? "" : "+" + Join(target.features, ",+");
  return Own(
      LLVMCreateTargetMachine(architecture, target.triple.c_str(), baseline, features.c_str(),
                              LLVMCodeGenLevelDefault, LLVMRelocPIC, LLVMCodeModelDefault),
      LLVMDisposeTargetMachine);
}

auto ParsePrelude(LLVMContextRef context) {
  LLVMMemoryBufferRef text =
      LLVMCreateMemoryBufferWithMemoryRangeCopy(kLlvmPrelude, std::strlen(kLlvmPrelude), "libtvm");
  LLVMModuleRef module = nullptr;
  char* problem = nullptr;
#if LLVM_VERSION_MAJOR >= 22
  bool failed =
      LLVMParseIRInContext2(context, Own(text, LLVMDisposeMemoryBuffer).get(), &module, &problem);
#else
  bool failed = LLVMParseIRInContext(context, text, &module, &problem);
#endif
  if (failed) throw InternalError(TakeMessage(problem));
  return Own(module, LLVMDisposeModule);
}

void DescribeTarget(LLVMModuleRef module, LLVMTargetMachineRef machine,
                    const target::Target& target) {
  LLVMSetTarget(module, target.triple.c_str());
  LLVMSetModuleDataLayout(module,
                          Own(LLVMCreateTargetDataLayout(machine), LLVMDisposeTargetData).get());
  std::string cpu = target.cpu == "native" ? TakeMessage(LLVMGetHostCPUName()) : target.cpu;
  std::string vector_bits = std::to_string(target.facts.vector_bytes * 8);
  for (LLVMValueRef function = LLVMGetFirstFunction(module); function;
       function = LLVMGetNextFunction(function)) {
    if (LLVMIsDeclaration(function)) continue;
    LLVMAddTargetDependentFunctionAttr(function, "tune-cpu", cpu.c_str());
    LLVMAddTargetDependentFunctionAttr(function, "prefer-vector-width", vector_bits.c_str());
    LLVMAddTargetDependentFunctionAttr(function, "min-legal-vector-width", vector_bits.c_str());
  }
}

void Optimize(LLVMModuleRef module, LLVMTargetMachineRef machine) {
  char* report = nullptr;
  bool broken = LLVMVerifyModule(module, LLVMReturnStatusAction, &report);
  std::string problem = TakeMessage(report);
  if (broken) throw InternalError("the generated code is malformed: ", problem);

  auto options = Own(LLVMCreatePassBuilderOptions(), LLVMDisposePassBuilderOptions);
  if (LLVMErrorRef error = LLVMRunPasses(module, kPipeline, machine, options.get())) {
    throw InternalError(Own(LLVMGetErrorMessage(error), LLVMDisposeErrorMessage).get());
  }
}

std::string Assemble(LLVMModuleRef module, LLVMTargetMachineRef machine, LLVMCodeGenFileType type) {
  CheckInterrupt();
  LLVMMemoryBufferRef buffer = nullptr;
  char* problem = nullptr;
  if (LLVMTargetMachineEmitToMemoryBuffer(machine, module, type, &problem, &buffer)) {
    throw InternalError(TakeMessage(problem));
  }
  auto owner = Own(buffer, LLVMDisposeMemoryBuffer);
  return {LLVMGetBufferStart(buffer), LLVMGetBufferSize(buffer)};
}

Object Compile(std::span<const Program> programs, const target::Target& target,
               const std::vector<std::string>& listing_formats) {
  auto lock = KeepLinkerOut();
  auto machine = MakeMachine(target);
  auto context = Own(LLVMContextCreate(), LLVMContextDispose);
  auto module = ParsePrelude(context.get());
  for (const Program& program : programs) EmitProgram(program, module.get());
  DescribeTarget(module.get(), machine.get(), target);
  Optimize(module.get(), machine.get());

  Object object;
  if (Asks(listing_formats, "ll")) {
    object.listings.push_back({"ll", TakeMessage(LLVMPrintModuleToString(module.get()))});
  }
  if (Asks(listing_formats, "asm")) {
    // Generating code changes a module.
    auto copy = Own(LLVMCloneModule(module.get()), LLVMDisposeModule);
    object.listings.push_back({"asm", Assemble(copy.get(), machine.get(), LLVMAssemblyFile)});
  }
  object.elf = Assemble(module.get(), machine.get(), LLVMObjectFile);
  return object;
}

std::string Link(const std::vector<Object>& objects, const target::Target& target) {
  ScratchFolder folder;
  // A library with no code stands in for the target's libm, which brings libc with it. That gives
  // the image its dependency without a sysroot.
  RunLinker({"-shared", "--soname=libm.so.6", "-o", folder.Path("libm.so"),
             folder.Write("empty.o", Compile({}, target, {}).elf)});

  std::vector<std::string> arguments = {"-shared", "-Bsymbolic", "-z",
                                        "now",     "-o",         folder.Path("image.so")};
  for (size_t index = 0; index < objects.size(); ++index) {
    arguments.push_back(folder.Write(Text(index, ".o"), objects[index].elf));
  }
  arguments.push_back(folder.Path("libm.so"));
  RunLinker(arguments);
  return folder.Read("image.so");
}

}  // namespace

Backend LlvmBackend(const target::Target& target) {
  bool converts = target.Has("f16c") || target.Has("neon");
  return {
      Compile, Link, converts ? Float16Casts::kBackend : Float16Casts::kArithmetic, {"ll", "asm"}};
}

}  // namespace tvm::codegen
