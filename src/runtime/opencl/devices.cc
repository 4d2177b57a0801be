#include <algorithm>
#include <cstdio>
#include <limits>
#include <map>

#include "runtime/gpu/address_table.h"
#include "runtime/gpu/lazy_gpu.h"
#include "runtime/opencl/gpu.h"
#include "support/error.h"

namespace tvm::runtime {
namespace opencl {
namespace {

template <typename Value>
Value Fact(cl_device_id device, cl_device_info which) {
  Value value{};
  Check(Cl().GetDeviceInfo(device, which, sizeof value, &value, nullptr), "describe a device");
  return value;
}

template <typename Item>
std::vector<Item> ListFact(cl_device_id device, cl_device_info which) {
  size_t bytes = 0;
  Check(Cl().GetDeviceInfo(device, which, 0, nullptr, &bytes), "describe a device");
  std::vector<Item> items(bytes / sizeof(Item));
  Check(Cl().GetDeviceInfo(device, which, bytes, items.data(), nullptr), "describe a device");
  return items;
}

std::string TextFact(cl_device_id device, cl_device_info which) {
  const std::vector<char> text = ListFact<char>(device, which);
  return {text.begin(), std::find(text.begin(), text.end(), '\0')};
}

bool HasExtension(cl_device_id device, const std::string& name) {
  const std::string names = " " + TextFact(device, CL_DEVICE_EXTENSIONS) + " ";
  return names.find(" " + name + " ") != std::string::npos;
}

/// The first number in a text such as "OpenCL C 1.2 ...".
std::pair<int, int> VersionFact(cl_device_id device, cl_device_info which) {
  std::pair<int, int> version;
  std::sscanf(TextFact(device, which).c_str(), "%*[^0-9]%d.%d", &version.first, &version.second);
  return version;
}

/// What the device lacks, if anything.
const char* Lack(cl_device_id device) {
  if (VersionFact(device, CL_DEVICE_VERSION) < std::pair(1, 2)) return "OpenCL 1.2";
  if (!Fact<cl_bool>(device, CL_DEVICE_AVAILABLE)) return "a working driver";
  if (!Fact<cl_bool>(device, CL_DEVICE_COMPILER_AVAILABLE)) return "a compiler";
  if (VersionFact(device, CL_DEVICE_OPENCL_C_VERSION) < std::pair(1, 2)) return "OpenCL C 1.2";
  if (!Fact<cl_bool>(device, CL_DEVICE_ENDIAN_LITTLE)) return "little-endian memory";
  if (TextFact(device, CL_DEVICE_PROFILE) != "FULL_PROFILE" &&
      !HasExtension(device, "cles_khr_int64")) {
    return "64-bit integers";
  }
  return nullptr;
}

GpuLimits LimitsOf(cl_device_id device) {
  GpuLimits limits;
  limits.threads_per_block = Fact<size_t>(device, CL_DEVICE_MAX_WORK_GROUP_SIZE);
  std::copy_n(ListFact<size_t>(device, CL_DEVICE_MAX_WORK_ITEM_SIZES).begin(), 3,
              limits.threads.begin());
  // OpenCL has no query for the grid. Drivers count an axis's threads in 32 bits, and NVIDIA's
  // hardware has only the default's 16 bits of blocks along y and z.
  limits.blocks[0] = std::min<int64_t>(std::numeric_limits<uint32_t>::max() / limits.threads[0],
                                       std::numeric_limits<int32_t>::max());
  limits.shared_bytes = Fact<cl_ulong>(device, CL_DEVICE_LOCAL_MEM_SIZE);
  limits.buffer_bytes =
      std::min<cl_ulong>(Fact<cl_ulong>(device, CL_DEVICE_MAX_MEM_ALLOC_SIZE), kMostAddressedBytes);
  limits.arguments =
      Fact<size_t>(device, CL_DEVICE_MAX_PARAMETER_SIZE) / (sizeof(cl_mem) + sizeof(cl_long));
  limits.compute_units = Fact<cl_uint>(device, CL_DEVICE_MAX_COMPUTE_UNITS);
  return limits;
}

Device Describe(cl_platform_id platform, cl_device_id id) {
  const auto [major, minor] = VersionFact(id, CL_DEVICE_VERSION);
  GpuInfo info{.name = TextFact(id, CL_DEVICE_NAME),
               .features = {"int8", "int16"},
               .limits = LimitsOf(id),
               .memory_bytes = static_cast<int64_t>(Fact<cl_ulong>(id, CL_DEVICE_GLOBAL_MEM_SIZE)),
               .version = Text(major, ".", minor)};
  if (HasExtension(id, "cl_khr_fp64")) info.features.push_back("float64");
  const auto floats = Fact<cl_device_fp_config>(id, CL_DEVICE_SINGLE_FP_CONFIG);
  return {platform, id, std::move(info), (floats & CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT) != 0};
}

/// Discrete GPUs, then integrated ones, then the rest.
int Rank(cl_device_id device) {
  if ((Fact<cl_device_type>(device, CL_DEVICE_TYPE) & CL_DEVICE_TYPE_GPU) == 0) return 2;
  return Fact<cl_bool>(device, CL_DEVICE_HOST_UNIFIED_MEMORY) ? 1 : 0;
}

std::vector<cl_platform_id> Platforms() {
  cl_uint count = 0;
  // The loader reports having none as an error.
  if (Cl().GetPlatformIDs(0, nullptr, &count) != CL_SUCCESS || count == 0) return {};
  std::vector<cl_platform_id> platforms(count);
  Check(Cl().GetPlatformIDs(count, platforms.data(), nullptr), "list its drivers");
  return platforms;
}

std::vector<cl_device_id> DevicesOf(cl_platform_id platform) {
  cl_uint count = 0;
  const cl_int status = Cl().GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, 0, nullptr, &count);
  if (status == CL_DEVICE_NOT_FOUND) return {};
  Check(status, "list a driver's devices");
  std::vector<cl_device_id> devices(count);
  Check(Cl().GetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, count, devices.data(), nullptr),
        "list a driver's devices");
  return devices;
}

GpuList FindGpus() {
  std::multimap<int, Device> ranked;
  std::string reasons;
  for (cl_platform_id platform : Platforms()) {
    // One broken driver must not hide the others.
    try {
      for (cl_device_id id : DevicesOf(platform)) {
        if (const char* lack = Lack(id)) {
          reasons += Text(TextFact(id, CL_DEVICE_NAME), " lacks ", lack, ". ");
        } else {
          ranked.emplace(Rank(id), Describe(platform, id));
        }
      }
    } catch (const Error& error) {
      reasons += Text(error.what(), " ");
    }
  }
  if (ranked.empty()) {
    return {{},
            Text("OpenCL has no device that libtvm can use. ", reasons,
                 "Install your GPU's driver, or the package pocl-opencl-icd to run on the CPU.")};
  }
  GpuList list;
  for (const auto& entry : ranked) {
    const Device& device = entry.second;
    list.devices.push_back(NewLazyGpu(kDLOpenCL, device.info, [device] { return Open(device); }));
  }
  return list;
}

}  // namespace
}  // namespace opencl

const GpuList& OpenClGpus() {
  static const GpuList* const list = [] {
    try {
      return new GpuList(opencl::FindGpus());
    } catch (const Error& error) {
      return new GpuList{{}, error.what()};
    }
  }();
  return *list;
}

}  // namespace tvm::runtime
