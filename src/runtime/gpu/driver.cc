#include "runtime/gpu/driver.h"

#include <algorithm>
#include <atomic>

#include "runtime/os/fork.h"

namespace tvm::runtime {
namespace {

using Finder = const GpuList& (*)();

Finder FinderOf([[maybe_unused]] DLDeviceType kind) {
#ifdef TVM_USE_CUDA
  if (kind == kDLCUDA) return CudaGpus;
#endif
#ifdef TVM_USE_OPENCL
  if (kind == kDLOpenCL) return OpenClGpus;
#endif
#ifdef TVM_USE_VULKAN
  if (kind == kDLVulkan) return VulkanGpus;
#endif
#ifdef TVM_USE_ROCM
  if (kind == kDLROCM) return RocmGpus;
#endif
  return nullptr;
}

/// Whether an ancestor of this process looked for that kind, or was looking when it forked.
bool IsInherited(DLDeviceType kind) {
  static std::array<std::atomic<uint32_t>, kGpuKinds.size()> first_generations;
  const auto position = std::find(kGpuKinds.begin(), kGpuKinds.end(), kind) - kGpuKinds.begin();
  uint32_t first = 0;
  return !first_generations[position].compare_exchange_strong(first, ForkGeneration()) &&
         first != ForkGeneration();
}

}  // namespace

bool HasGpuBackEnd(DLDeviceType kind) { return FinderOf(kind) != nullptr; }

const GpuList& GpusOf(DLDeviceType kind) {
  // Never destroyed, because other threads may still ask while the process exits.
  static const auto* const not_built = new GpuList{{}, "this build of libtvm has no such back end"};
  static const auto* const inherited = new GpuList{{}, std::string(kForkedReason)};
  if (!HasGpuBackEnd(kind)) return *not_built;
  return IsInherited(kind) ? *inherited : FinderOf(kind)();
}

}  // namespace tvm::runtime
