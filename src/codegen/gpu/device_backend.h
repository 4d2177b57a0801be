#pragma once

#include <span>
#include <string>
#include <vector>

#include "codegen/codegen.h"
#include "lower/gpu/device_kernel.h"

namespace tvm::codegen {

/// The code of some kernels.
struct DeviceObject {
  /// Its kernels are in the order given, and count their units from 0.
  runtime::DeviceCode code;
  std::vector<Listing> listings{};
};

/// Throws unless this build can generate code for that kind of GPU.
void RequireDeviceBackend(DLDeviceType device);

/// The listings of that kind's back end, with its source first.
std::vector<std::string> DeviceListingFormats(DLDeviceType device);

/// Compiles all of a library's kernels, in parallel, under symbols that are valid and distinct.
DeviceObject CompileKernels(std::vector<lower::DeviceKernel> kernels, const target::GpuFacts& gpu,
                            const std::vector<std::string>& listing_formats);

// Each exists only in a build with its back end, and several threads may call it at once. It makes
// those of the listings that it has. A kernel's name is its symbol.

/// Listings: "cu", "ptx", and "ptxas" for each kernel's registers and spills.
DeviceObject CompileForCuda(std::span<const lower::DeviceKernel> kernels,
                            const target::GpuFacts& gpu,
                            const std::vector<std::string>& listing_formats);
/// Listings: "cl".
DeviceObject CompileForOpenCl(std::span<const lower::DeviceKernel> kernels,
                              const target::GpuFacts& gpu,
                              const std::vector<std::string>& listing_formats);
/// Listings: "glsl" and "spvasm".
DeviceObject CompileForVulkan(std::span<const lower::DeviceKernel> kernels,
                              const target::GpuFacts& gpu,
                              const std::vector<std::string>& listing_formats);
/// Listings: "amdgpu_ll" and "amdgcn".
DeviceObject CompileForRocm(std::span<const lower::DeviceKernel> kernels,
                            const target::GpuFacts& gpu,
                            const std::vector<std::string>& listing_formats);

/// The room that a shared buffer takes, with what keeps the next one aligned.
int64_t SharedBytes(const tir::Buffer& buffer);

/// What the runtime must know about a kernel, whatever the back end.
runtime::KernelInfo DescribeKernel(const lower::DeviceKernel& kernel, uint32_t unit);

}  // namespace tvm::codegen
