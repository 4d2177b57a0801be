#pragma once

#include <cuda.h>

#include <string_view>

namespace tvm::runtime {

/// The functions that we use of NVIDIA's driver, each in the version that CUDA 12.0 has. They are
/// those for which stream 0 is the legacy default stream.
struct CudaApi {
  /// Opens the driver the first time. Throws, saying what to install, if that fails.
  static const CudaApi& Get();

  /// Throws a DeviceError, which says what was being done, unless the result is success.
  void Check(CUresult result, std::string_view action) const;

  decltype(&cuInit) init;
  decltype(&cuGetErrorName) error_name;
  decltype(&cuGetErrorString) error_string;

  decltype(&cuDeviceGetCount) device_count;
  decltype(&cuDeviceGet) device_get;
  decltype(&cuDeviceGetName) device_name;
  decltype(&cuDeviceGetAttribute) device_attribute;
  decltype(&cuDeviceTotalMem_v2) device_memory;

  decltype(&cuDevicePrimaryCtxRetain) context_retain;
  decltype(&cuCtxPushCurrent_v2) context_push;
  decltype(&cuCtxPopCurrent_v2) context_pop;
  CUresult (*context_synchronize)();

  decltype(&cuMemAlloc_v2) allocate;
  decltype(&cuMemFree_v2) free;
  decltype(&cuMemcpyHtoDAsync_v2) upload;
  decltype(&cuMemcpyDtoHAsync_v2) download;
  decltype(&cuMemcpyDtoDAsync_v2) copy;

  decltype(&cuModuleLoadData) module_load;
  decltype(&cuModuleUnload) module_unload;
  decltype(&cuModuleGetFunction) module_function;
  decltype(&cuFuncSetAttribute) function_set_attribute;
  decltype(&cuLaunchKernel) launch;

  decltype(&cuStreamCreate) stream_create;
  decltype(&cuStreamSynchronize) stream_synchronize;
  decltype(&cuStreamWaitEvent) stream_wait;

  decltype(&cuEventCreate) event_create;
  decltype(&cuEventDestroy_v2) event_destroy;
  decltype(&cuEventRecord) event_record;
  decltype(&cuEventSynchronize) event_synchronize;
  CUresult (*event_elapsed)(float* milliseconds, CUevent start, CUevent end);

  decltype(&cuGraphCreate) graph_create;
  decltype(&cuGraphDestroy) graph_destroy;
  decltype(&cuGraphAddKernelNode_v2) graph_add_kernel;
  decltype(&cuGraphInstantiateWithFlags) graph_instantiate;
  decltype(&cuGraphLaunch) graph_launch;
  decltype(&cuGraphExecDestroy) graph_executable_destroy;
};

}  // namespace tvm::runtime
