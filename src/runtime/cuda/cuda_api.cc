#include "runtime/cuda/cuda_api.h"

#include "runtime/os/vendor_library.h"
#include "support/error.h"

namespace tvm::runtime {
namespace {

CudaApi Open() {
  const VendorLibrary library({"libcuda.so.1"}, "Install NVIDIA's driver, version 525 or later.");
  CudaApi api{};
  library.Bind(api.init, "cuInit");
  library.Bind(api.error_name, "cuGetErrorName");
  library.Bind(api.error_string, "cuGetErrorString");
  library.Bind(api.device_count, "cuDeviceGetCount");
  library.Bind(api.device_get, "cuDeviceGet");
  library.Bind(api.device_name, "cuDeviceGetName");
  library.Bind(api.device_attribute, "cuDeviceGetAttribute");
  library.Bind(api.device_memory, "cuDeviceTotalMem_v2");
  library.Bind(api.context_retain, "cuDevicePrimaryCtxRetain");
  library.Bind(api.context_push, "cuCtxPushCurrent_v2");
  library.Bind(api.context_pop, "cuCtxPopCurrent_v2");
  library.Bind(api.context_synchronize, "cuCtxSynchronize");
  library.Bind(api.allocate, "cuMemAlloc_v2");
  library.Bind(api.free, "cuMemFree_v2");
  library.Bind(api.upload, "cuMemcpyHtoDAsync_v2");
  library.Bind(api.download, "cuMemcpyDtoHAsync_v2");
  library.Bind(api.copy, "cuMemcpyDtoDAsync_v2");
  library.Bind(api.module_load, "cuModuleLoadData");
  library.Bind(api.module_unload, "cuModuleUnload");
  library.Bind(api.module_function, "cuModuleGetFunction");
  library.Bind(api.function_set_attribute, "cuFuncSetAttribute");
  library.Bind(api.launch, "cuLaunchKernel");
  library.Bind(api.stream_create, "cuStreamCreate");
  library.Bind(api.stream_synchronize, "cuStreamSynchronize");
  library.Bind(api.stream_wait, "cuStreamWaitEvent");
  library.Bind(api.event_create, "cuEventCreate");
  library.Bind(api.event_destroy, "cuEventDestroy_v2");
  library.Bind(api.event_record, "cuEventRecord");
  library.Bind(api.event_synchronize, "cuEventSynchronize");
  library.Bind(api.event_elapsed, "cuEventElapsedTime");
  library.Bind(api.graph_create, "cuGraphCreate");
  library.Bind(api.graph_destroy, "cuGraphDestroy");
  library.Bind(api.graph_add_kernel, "cuGraphAddKernelNode_v2");
  library.Bind(api.graph_instantiate, "cuGraphInstantiateWithFlags");
  library.Bind(api.graph_launch, "cuGraphLaunch");
  library.Bind(api.graph_executable_destroy, "cuGraphExecDestroy");
  return api;
}

}  // namespace

const CudaApi& CudaApi::Get() {
  static const CudaApi api = Open();
  return api;
}

void CudaApi::Check(CUresult result, std::string_view action) const {
  if (result == CUDA_SUCCESS) return;
  const char* name = nullptr;
  const char* text = nullptr;
  if (error_name(result, &name) != CUDA_SUCCESS || error_string(result, &text) != CUDA_SUCCESS) {
    throw DeviceError("CUDA could not ", action, ": error ", static_cast<int>(result), ".");
  }
  throw DeviceError("CUDA could not ", action, ": ", text, " (", name, ").");
}

}  // namespace tvm::runtime
