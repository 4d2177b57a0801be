#include "runtime/device_api.h"

#include "runtime/cpu/cpu_device.h"
#include "support/error.h"

namespace tvm::runtime {
namespace {

struct DeviceKind {
  DLDeviceType type;
  const char* name;
  /// Null if this build has no back end for the kind.
  DeviceApi& (*api)();
};

constexpr DeviceKind kDeviceKinds[] = {
    {kDLCPU, "cpu", CpuDevice},     {kDLCUDA, "cuda", nullptr}, {kDLOpenCL, "opencl", nullptr},
    {kDLVulkan, "vulkan", nullptr}, {kDLROCM, "rocm", nullptr}, {kDLMetal, "metal", nullptr},
};

DeviceApi* FindApi(DLDeviceType type) {
  for (const DeviceKind& kind : kDeviceKinds) {
    if (kind.type == type && kind.api != nullptr) return &kind.api();
  }
  return nullptr;
}

std::string NoBackEnd(DLDeviceType type) {
  return Text("this build of libtvm has no ", DeviceKindName(type), " back end");
}

}  // namespace

DeviceApi& DeviceApi::For(Device device) {
  DeviceApi* api = FindApi(device.device_type);
  if (api == nullptr) {
    throw DeviceError("cannot use ", DeviceName(device), ": ", NoBackEnd(device.device_type),
                      ". Use the CPU.");
  }
  if (!DeviceExists(device)) {
    throw DeviceError("there is no device ", DeviceName(device), ": this machine has ",
                      api->DeviceCount(), " of that kind, counted from 0.");
  }
  return *api;
}

std::vector<DeviceListing> ListDevices() {
  std::vector<DeviceListing> listings;
  for (const DeviceKind& kind : kDeviceKinds) {
    DeviceListing& listing = listings.emplace_back();
    listing.kind = kind.name;
    if (kind.api == nullptr) {
      listing.why_absent = NoBackEnd(kind.type);
      continue;
    }
    for (int index = 0; index < kind.api().DeviceCount(); ++index) {
      listing.devices.push_back(kind.api().Describe(index));
    }
  }
  return listings;
}

bool DeviceExists(Device device) {
  DeviceApi* api = FindApi(device.device_type);
  return api != nullptr && device.device_id >= 0 && device.device_id < api->DeviceCount();
}

std::string DeviceKindName(DLDeviceType type) {
  for (const DeviceKind& kind : kDeviceKinds) {
    if (kind.type == type) return kind.name;
  }
  return Text("dlpack(", static_cast<int>(type), ")");
}

DLDeviceType ParseDeviceKind(std::string_view name) {
  if (name == "llvm" || name == "c") return kDLCPU;
  std::vector<std::string> names;
  for (const DeviceKind& kind : kDeviceKinds) {
    if (kind.name == name) return kind.type;
    names.emplace_back(kind.name);
  }
  throw InvalidInput("unknown device \"", name, "\". The kinds are ", Join(names), ".");
}

std::string DeviceName(Device device) {
  return Text(DeviceKindName(device.device_type), ":", device.device_id);
}

}  // namespace tvm::runtime
