#pragma once

#include <hip/hip_runtime_api.h>

#include <string_view>

namespace tvm::runtime {

/// The functions that we use of AMD's HIP runtime, of the major version whose headers we were built
/// with: its structures differ from one to the next.
struct HipApi {
  /// Opens the library the first time. Throws, saying what to install, if that fails.
  static const HipApi& Get();

  /// Throws a DeviceError, which says what was being done, unless the result is success.
  void Check(hipError_t result, std::string_view action) const;

  decltype(&hipGetErrorString) error_string;
  decltype(&hipGetLastError) take_last_error;

  decltype(&hipGetDeviceCount) device_count;
  decltype(&hipGetDeviceProperties) device_properties;
  decltype(&hipGetDevice) device_get;
  decltype(&hipSetDevice) device_set;
  decltype(&hipDeviceSynchronize) device_synchronize;

  hipError_t (*allocate)(void** address, size_t bytes);
  decltype(&hipFree) free;
  decltype(&hipMemcpyHtoDAsync) upload;
  decltype(&hipMemcpyDtoHAsync) download;
  decltype(&hipMemcpyDtoDAsync) copy;

  decltype(&hipModuleLoadData) module_load;
  decltype(&hipModuleUnload) module_unload;
  decltype(&hipModuleGetFunction) module_function;
  decltype(&hipModuleLaunchKernel) launch;

  decltype(&hipStreamCreateWithFlags) stream_create;
  decltype(&hipStreamSynchronize) stream_synchronize;
  hipError_t (*stream_wait)(hipStream_t stream, hipEvent_t event, unsigned flags);

  decltype(&hipEventCreateWithFlags) event_create;
  decltype(&hipEventDestroy) event_destroy;
  decltype(&hipEventRecord) event_record;
  decltype(&hipEventSynchronize) event_synchronize;
  decltype(&hipEventElapsedTime) event_elapsed;
};

}  // namespace tvm::runtime
