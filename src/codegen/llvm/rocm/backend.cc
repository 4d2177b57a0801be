#include <llvm-c/Core.h>

#include "codegen/gpu/device_backend.h"
#include "codegen/llvm/link.h"
#include "codegen/llvm/machine.h"
#include "codegen/llvm/rocm/emit.h"
#include "codegen/scratch_folder.h"
#include "support/error.h"

namespace tvm::codegen {
namespace {

/// Kernels arrive with their loops rolled. This pipeline also finds that they read no hidden
/// arguments, which would otherwise follow those that the driver passes.
constexpr auto kPipeline = "default<O2>";

/// Left to itself, LLVM prints warnings and ends the process at an error.
void CollectErrors(LLVMDiagnosticInfoRef diagnostic, void* errors) {
  if (LLVMGetDiagInfoSeverity(diagnostic) != LLVMDSError) return;
  static_cast<std::vector<std::string>*>(errors)->push_back(
      TakeMessage(LLVMGetDiagInfoDescription(diagnostic)));
}

Object Compile(std::span<const lower::DeviceKernel> kernels, const target::GpuFacts& gpu,
               const std::vector<std::string>& listing_formats) {
  auto lock = KeepLinkerOut();
  const Machine machine("amdgcn-amd-amdhsa", gpu.arch, {Text("wavefrontsize", gpu.subgroup_size)});
  std::vector<std::string> errors;
  auto context = Own(LLVMContextCreate(), LLVMContextDispose);
  LLVMContextSetDiagnosticHandler(context.get(), CollectErrors, &errors);
  auto module = Own(LLVMModuleCreateWithNameInContext("libtvm", context.get()), LLVMDisposeModule);
  machine.Adopt(module.get());
  EmitAmdgpuKernels(kernels, gpu, module.get());
  machine.Optimize(module.get(), kPipeline);
  Object object = machine.Generate(module.get(), listing_formats, "amdgpu_ll", "amdgcn");
  if (!errors.empty()) throw Unsupported("LLVM cannot compile for ", gpu.arch, ": ", errors[0]);
  return object;
}

/// A code object is a shared library.
std::string Link(const Object& object) {
  ScratchFolder folder;
  RunLinker({"-shared", "--no-undefined", "-o", folder.Path("kernels.hsaco"),
             folder.Write("kernels.o", object.elf)});
  return folder.Read("kernels.hsaco");
}

}  // namespace

DeviceObject CompileForRocm(std::span<const lower::DeviceKernel> kernels,
                            const target::GpuFacts& gpu,
                            const std::vector<std::string>& listing_formats) {
  const Object object = Compile(kernels, gpu, listing_formats);
  DeviceObject result{{.device = kDLROCM, .arch = gpu.arch, .units = {{Link(object)}}},
                      object.listings};
  for (const lower::DeviceKernel& kernel : kernels) {
    result.code.kernels.push_back(DescribeKernel(kernel, 0));
  }
  return result;
}

}  // namespace tvm::codegen
