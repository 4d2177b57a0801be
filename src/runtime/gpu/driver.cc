#include "runtime/gpu/driver.h"

namespace tvm::runtime {

const GpuList& GpusOf([[maybe_unused]] DLDeviceType kind) {
#ifdef TVM_USE_CUDA
  if (kind == kDLCUDA) return CudaGpus();
#endif
#ifdef TVM_USE_OPENCL
  if (kind == kDLOpenCL) return OpenClGpus();
#endif
#ifdef TVM_USE_VULKAN
  if (kind == kDLVulkan) return VulkanGpus();
#endif
#ifdef TVM_USE_ROCM
  if (kind == kDLROCM) return RocmGpus();
#endif
  static const GpuList kNone{{}, "this build of libtvm has no such back end"};
  return kNone;
}

}  // namespace tvm::runtime
