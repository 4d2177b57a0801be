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

// Each exists only in a build with its back end, and several threads may call it at once. It makes
// those of the listings that it has.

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

/// What the runtime must know about a kernel, whatever the back end.
runtime::KernelInfo DescribeKernel(const lower::DeviceKernel& kernel, uint32_t unit);

}  // namespace tvm::codegen
