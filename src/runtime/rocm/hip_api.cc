#include "runtime/rocm/hip_api.h"

#include <hip/hip_version.h>

#include "runtime/os/vendor_library.h"
#include "support/error.h"

namespace tvm::runtime {
namespace {

/// From HIP 6 on the plain name is a macro, and its symbol fills the structure of HIP 5.
constexpr const char* kPropertiesSymbol =
    HIP_VERSION_MAJOR >= 6 ? "hipGetDevicePropertiesR0600" : "hipGetDeviceProperties";

HipApi Open() {
  const std::string name = Text("libamdhip64.so.", HIP_VERSION_MAJOR);
  const VendorLibrary library({name, "/opt/rocm/lib/" + name},
                              Text("Install the HIP runtime of ROCm ", HIP_VERSION_MAJOR, "."));
  HipApi api{};
  library.Bind(api.error_string, "hipGetErrorString");
  library.Bind(api.take_last_error, "hipGetLastError");
  library.Bind(api.device_count, "hipGetDeviceCount");
  library.Bind(api.device_properties, kPropertiesSymbol);
  library.Bind(api.device_get, "hipGetDevice");
  library.Bind(api.device_set, "hipSetDevice");
  library.Bind(api.device_synchronize, "hipDeviceSynchronize");
  library.Bind(api.allocate, "hipMalloc");
  library.Bind(api.free, "hipFree");
  library.Bind(api.upload, "hipMemcpyHtoDAsync");
  library.Bind(api.download, "hipMemcpyDtoHAsync");
  library.Bind(api.copy, "hipMemcpyDtoDAsync");
  library.Bind(api.module_load, "hipModuleLoadData");
  library.Bind(api.module_unload, "hipModuleUnload");
  library.Bind(api.module_function, "hipModuleGetFunction");
  library.Bind(api.launch, "hipModuleLaunchKernel");
  library.Bind(api.stream_create, "hipStreamCreateWithFlags");
  library.Bind(api.stream_synchronize, "hipStreamSynchronize");
  library.Bind(api.stream_wait, "hipStreamWaitEvent");
  library.Bind(api.event_create, "hipEventCreateWithFlags");
  library.Bind(api.event_destroy, "hipEventDestroy");
  library.Bind(api.event_record, "hipEventRecord");
  library.Bind(api.event_synchronize, "hipEventSynchronize");
  library.Bind(api.event_elapsed, "hipEventElapsedTime");
  return api;
}

}  // namespace

const HipApi& HipApi::Get() {
  static const HipApi api = Open();
  return api;
}

void HipApi::Check(hipError_t result, std::string_view action) const {
  if (result == hipSuccess) return;
  // Or the next library to ask for this thread's last error would take it for its own.
  static_cast<void>(take_last_error());
  throw DeviceError("HIP could not ", action, ": ", error_string(result), ".");
}

}  // namespace tvm::runtime
