#include "runtime/opencl/kernel.h"

#include "support/error.h"

namespace tvm::runtime::opencl {
namespace {

std::string BuildLog(cl_program program, cl_device_id device) {
  size_t bytes = 0;
  Check(Cl().GetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, 0, nullptr, &bytes),
        "read a build's log");
  std::string log(bytes, '\0');
  Check(Cl().GetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_LOG, bytes, log.data(), nullptr),
        "read a build's log");
  return log.substr(0, log.find('\0'));
}

Owned<cl_program> BuildProgram(cl_context context, const Device& device,
                               const std::string& source) {
  const char* text = source.c_str();
  cl_int status = CL_SUCCESS;
  cl_program created = Cl().CreateProgramWithSource(context, 1, &text, nullptr, &status);
  Check(status, "create a program");
  Owned<cl_program> program = Own(created, Cl().ReleaseProgram);

  // Without -w, some compilers count their warnings on standard error.
  std::string options = "-cl-std=CL1.2 -w";
  if (device.rounds_divide_and_sqrt) options += " -cl-fp32-correctly-rounded-divide-sqrt";
  status = Cl().BuildProgram(created, 1, &device.id, options.c_str(), nullptr, nullptr);
  if (status == CL_BUILD_PROGRAM_FAILURE) {
    throw DeviceError("OpenCL could not build a program for ", device.info.name, ":\n",
                      BuildLog(created, device.id));
  }
  Check(status, "build a program");
  return program;
}

/// A kernel that needs many registers is allowed fewer threads than the device's limit.
void RequireThreads(const Kernel& kernel, const Device& device) {
  size_t most = 0;
  Check(Cl().GetKernelWorkGroupInfo(kernel.handle.get(), device.id, CL_KERNEL_WORK_GROUP_SIZE,
                                    sizeof most, &most, nullptr),
        "describe a kernel");
  const auto [x, y, z] = kernel.info.threads;
  if (static_cast<size_t>(x * y * z) <= most) return;
  throw DeviceError("the kernel ", kernel.info.symbol, " needs ", x * y * z,
                    " threads in a block, but ", device.info.name, " can run it with only ", most,
                    ". Compile for a target with a lower max_num_threads.");
}

}  // namespace

std::vector<std::unique_ptr<GpuKernel>> BuildKernels(cl_context context, const Device& device,
                                                     const DeviceCode& code) {
  // A program lives on for as long as any of its kernels.
  std::vector<Owned<cl_program>> programs;
  for (const CodeUnit& unit : code.units) {
    programs.push_back(BuildProgram(context, device, unit.code));
  }
  std::vector<std::unique_ptr<GpuKernel>> kernels;
  for (const KernelInfo& info : code.kernels) {
    cl_int status = CL_SUCCESS;
    cl_kernel created = Cl().CreateKernel(programs[info.unit].get(), info.symbol.c_str(), &status);
    Check(status, "load the kernel " + info.symbol);
    auto kernel = std::make_unique<Kernel>();
    kernel->info = info;
    kernel->handle = Own(created, Cl().ReleaseKernel);
    RequireThreads(*kernel, device);
    kernels.push_back(std::move(kernel));
  }
  return kernels;
}

}  // namespace tvm::runtime::opencl
