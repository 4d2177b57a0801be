#include "codegen/backend.h"

#include <llvm-c/Core.h>

#include "codegen/llvm/emit.h"
#include "codegen/llvm/freeze_divisions.h"
#include "codegen/llvm/import.h"
#include "codegen/llvm/link.h"
#include "codegen/llvm/machine.h"
#include "codegen/llvm/prelude.h"
#include "codegen/scratch_folder.h"
#include "support/error.h"

namespace tvm::codegen {
namespace {

/// The loop IR arrives vectorized and unrolled, so LLVM only has to put local buffers in registers,
/// share and hoist address arithmetic, and tidy up.
constexpr auto kPipeline =
    "globaldce,"
    "function(sroa,early-cse<memssa>,simplifycfg,instcombine<no-verify-fixpoint>,sroa,"
    "loop-mssa(licm),early-cse<memssa>,adce,simplifycfg)";
/// Loads neighbouring scalars as one vector, so that their broadcasts become its lanes. On Arm a
/// broadcast from memory takes a turn in the pipes that multiply.
constexpr auto kLoadByLanes = "function(load-store-vectorizer,instcombine<no-verify-fixpoint>)";

void DescribeTarget(LLVMModuleRef module, const target::Target& target) {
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

Object Compile(std::span<const Program> programs, const target::Target& target,
               const std::vector<std::string>& listing_formats) {
  auto lock = KeepLinkerOut();
  // Naming the real CPU here would turn on features that the loader does not check.
  const char* baseline = target.triple.starts_with("x86_64") ? "x86-64" : "generic";
  const Machine machine(target.triple, baseline, target.features);
  auto context = Own(LLVMContextCreate(), LLVMContextDispose);
  auto module = ParseModule(context.get(), LlvmPrelude(), "libtvm");
  for (const Program& program : programs) {
    EmitProgram(program, module.get());
    ImportFunctions(program, target, module.get());
  }
  machine.Adopt(module.get());
  DescribeTarget(module.get(), target);
  machine.Optimize(module.get(), kPipeline);
  if (target.facts.multiplies_by_lane) machine.Optimize(module.get(), kLoadByLanes);
  FreezeDivisions(module.get());
  return machine.Generate(module.get(), listing_formats, "ll", "asm");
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
  const NativeOperations native{converts ? Float16Casts::kBackend : Float16Casts::kArithmetic,
                                /*extrema=*/target.Has("neon")};
  return {Compile, Link, native, {"ll", "asm"}};
}

}  // namespace tvm::codegen
