#include "runtime/cuda/cuda_gpu.h"
#include "support/error.h"

namespace tvm::runtime {
namespace {

/// A kernel's parameters may take 4 KiB.
constexpr int64_t kMostArguments = 4096 / sizeof(int64_t);

GpuInfo Describe(const CudaApi& api, CUdevice device) {
  const auto attribute = [&](CUdevice_attribute which) -> int64_t {
    int value = 0;
    api.Check(api.device_attribute(&value, which, device), "describe a device");
    return value;
  };
  std::array<char, 256> name{};
  api.Check(api.device_name(name.data(), name.size() - 1, device), "name a device");
  size_t memory_bytes = 0;
  api.Check(api.device_memory(&memory_bytes, device), "describe a device");
  const int64_t major = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR);
  const int64_t minor = attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR);
  return {
      .name = name.data(),
      .arch = Text("sm_", major, minor),
      .features = {"float64", "int8", "int16"},
      .limits = {.threads_per_block = attribute(CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK),
                 .threads = {attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X),
                             attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y),
                             attribute(CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z)},
                 .blocks = {attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X),
                            attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y),
                            attribute(CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z)},
                 .shared_bytes = attribute(CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN),
                 .buffer_bytes = kUnlimitedBufferBytes,
                 .arguments = kMostArguments,
                 .compute_units = attribute(CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT)},
      .memory_bytes = static_cast<int64_t>(memory_bytes),
      .version = Text(major, ".", minor),
      .warp_size = attribute(CU_DEVICE_ATTRIBUTE_WARP_SIZE),
  };
}

GpuList Find() {
  constexpr auto kNoDevice = "NVIDIA's driver finds no GPU. Check CUDA_VISIBLE_DEVICES.";
  try {
    const CudaApi& api = CudaApi::Get();
    const CUresult started = api.init(0);
    if (started == CUDA_ERROR_NO_DEVICE) return {{}, kNoDevice};
    api.Check(started, "start");
    int count = 0;
    api.Check(api.device_count(&count), "count its devices");
    GpuList list{{}, count == 0 ? kNoDevice : ""};
    for (int index = 0; index < count; ++index) {
      CUdevice device = 0;
      api.Check(api.device_get(&device, index), "find a device");
      list.devices.push_back(new CudaGpu(device, Describe(api, device)));
    }
    return list;
  } catch (const Error& error) {
    return {{}, error.what()};
  }
}

}  // namespace

const GpuList& CudaGpus() {
  static const auto* const list = new GpuList(Find());
  return *list;
}

}  // namespace tvm::runtime
