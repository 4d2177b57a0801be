#include <algorithm>
#include <limits>

#include "runtime/rocm/rocm_gpu.h"
#include "support/error.h"

namespace tvm::runtime {
namespace {

/// A kernel's arguments may take 4 KiB.
constexpr int64_t kMostArguments = 4096 / sizeof(int64_t);

GpuInfo Describe(const hipDeviceProp_t& device) {
  // As "gfx90a:sramecc+:xnack-". Our code runs with either setting of each feature.
  const std::string_view target = device.gcnArchName;
  GpuInfo info{.name = device.name,
               .arch = std::string(target.substr(0, target.find(':'))),
               .features = {"float64", "int8", "int16"},
               .limits = {.threads_per_block = device.maxThreadsPerBlock,
                          .shared_bytes = static_cast<int64_t>(device.sharedMemPerBlock),
                          .buffer_bytes = kUnlimitedBufferBytes,
                          .arguments = kMostArguments,
                          .compute_units = device.multiProcessorCount},
               .memory_bytes = static_cast<int64_t>(device.totalGlobalMem),
               .version = Text(device.major, ".", device.minor),
               .warp_size = device.warpSize};
  for (size_t axis = 0; axis < info.limits.threads.size(); ++axis) {
    info.limits.threads[axis] = device.maxThreadsDim[axis];
    // HIP counts a grid's threads along each axis in 32 bits.
    info.limits.blocks[axis] =
        std::min<int64_t>(device.maxGridSize[axis],
                          std::numeric_limits<uint32_t>::max() / device.maxThreadsDim[axis]);
  }
  return info;
}

GpuList Find() {
  constexpr auto kNoDevice = "HIP finds no GPU. Check HIP_VISIBLE_DEVICES.";
  try {
    const HipApi& api = HipApi::Get();
    int count = 0;
    const hipError_t counted = api.device_count(&count);
    if (counted == hipErrorNoDevice) return {{}, kNoDevice};
    api.Check(counted, "count its devices");
    GpuList list{{}, count == 0 ? kNoDevice : ""};
    for (int index = 0; index < count; ++index) {
      hipDeviceProp_t device{};
      api.Check(api.device_properties(&device, index), "describe a device");
      list.devices.push_back(new RocmGpu(index, Describe(device)));
    }
    return list;
  } catch (const Error& error) {
    return {{}, error.what()};
  }
}

}  // namespace

const GpuList& RocmGpus() {
  static const auto* const list = new GpuList(Find());
  return *list;
}

}  // namespace tvm::runtime
