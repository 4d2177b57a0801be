#include "codegen/backend.h"

#include "codegen/cuda/cuda_writer.h"
#include "codegen/cuda/nvrtc.h"
#include "codegen/gpu/device_backend.h"

namespace tvm::codegen {

DeviceObject CompileForCuda(std::span<const lower::DeviceKernel> kernels,
                            const target::GpuFacts& gpu,
                            const std::vector<std::string>& listing_formats) {
  const std::string source = CudaSource(kernels, gpu);
  const CudaBinary binary = CompileWithNvrtc(source, gpu.arch);
  DeviceObject object{{.device = kDLCUDA, .arch = gpu.arch, .units = {{binary.cubin, binary.ptx}}}};
  for (const lower::DeviceKernel& kernel : kernels) {
    runtime::KernelInfo info = DescribeKernel(kernel, 0);
    if (info.shared_bytes > kCudaStaticSharedBytes) info.dynamic_shared_bytes = info.shared_bytes;
    object.code.kernels.push_back(std::move(info));
  }
  if (Asks(listing_formats, "cu")) object.listings.push_back({"cu", source});
  if (Asks(listing_formats, "ptx")) object.listings.push_back({"ptx", binary.ptx});
  if (Asks(listing_formats, "ptxas")) object.listings.push_back({"ptxas", binary.log});
  return object;
}

}  // namespace tvm::codegen
