#include "runtime/gpu/driver.h"

#include <algorithm>
#include <atomic>

#include "runtime/os/fork.h"

namespace tvm::runtime {
namespace {

/// Whether an ancestor of this process looked for that kind, or was looking when it forked.
[[maybe_unused]] bool IsInherited(DLDeviceType kind) {
  static std::array<std::atomic<uint32_t>, kGpuKinds.size()> first_generations;
  const auto position = std::find(kGpuKinds.begin(), kGpuKinds.end(), kind) - kGpuKinds.begin();
  uint32_t first = 0;
  return !first_generations[position].compare_exchange_strong(first, ForkGeneration()) &&
         first != ForkGeneration();
}

/// Never destroyed, because other threads may still ask while the process exits.
const GpuList& Absent(std::string_view reason) { return *new GpuList{{}, std::string(reason)}; }

[[maybe_unused]] const GpuList& Inherited() {
  static const GpuList& list = Absent(kForkedReason);
  return list;
}

}  // namespace

const GpuList& GpusOf([[maybe_unused]] DLDeviceType kind) {
#ifdef TVM_USE_CUDA
  if (kind == kDLCUDA) return IsInherited(kind) ? Inherited() : CudaGpus();
#endif
#ifdef TVM_USE_OPENCL
  if (kind == kDLOpenCL) return IsInherited(kind) ? Inherited() : OpenClGpus();
#endif
#ifdef TVM_USE_VULKAN
  if (kind == kDLVulkan) return IsInherited(kind) ? Inherited() : VulkanGpus();
#endif
#ifdef TVM_USE_ROCM
  if (kind == kDLROCM) return IsInherited(kind) ? Inherited() : RocmGpus();
#endif
  static const GpuList& none = Absent("this build of libtvm has no such back end");
  return none;
}

}  // namespace tvm::runtime
