#include <cstdio>

#include "cuda_emulator/control.h"
#include "cuda_emulator/device/traffic.h"
#include "cuda_emulator/driver/call.h"
#include "cuda_emulator/driver/limits.h"
#include "cuda_emulator/driver/queue.h"
#include "cuda_emulator/settings.h"

namespace cuda_emulator {
namespace {

/// Few, so that a kernel which is made to fill the device stays small.
constexpr int kMultiprocessors = 16;

auto& primary_contexts = *new std::map<CUdevice, CUcontext>;

// An array has no destructor, so it can be used while the thread ends.
thread_local CUcontext context_stack[16];
thread_local size_t context_depth = 0;

void RequireDevice(CUdevice device) {
  Require(device >= 0 && device < settings.devices, CUDA_ERROR_INVALID_DEVICE, "there are ",
          settings.devices);
}

int64_t Attribute(CUdevice_attribute attribute) {
  const std::map<CUdevice_attribute, int64_t> values = {
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, settings.arch / 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, settings.arch % 10},
      {CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK, kMostThreadsPerBlock},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, kLargestBlock.x},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, kLargestBlock.y},
      {CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, kLargestBlock.z},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, kLargestGrid.x},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, kLargestGrid.y},
      {CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, kLargestGrid.z},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, MostSharedBytes(settings.arch)},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, kMultiprocessors},
      {CU_DEVICE_ATTRIBUTE_WARP_SIZE, kWarpLanes},
  };
  Require(values.contains(attribute), CUDA_ERROR_NOT_SUPPORTED, "the emulator lacks attribute ",
          attribute);
  return values.at(attribute);
}

}  // namespace

CUctx_st& CurrentContext() {
  Require(context_depth > 0, CUDA_ERROR_INVALID_CONTEXT, "the thread has no current context");
  return *context_stack[context_depth - 1];
}

}  // namespace cuda_emulator

using namespace cuda_emulator;

void cuda_emulator_drain() {
  CallBeforeInit([] {
    for (const auto& [device, context] : primary_contexts) context->Drain();
  });
}

CUresult cuInit(unsigned flags) {
  return CallBeforeInit([&] {
    Require(flags == 0, CUDA_ERROR_INVALID_VALUE, "the flags must be 0");
    Require(settings.devices > 0, CUDA_ERROR_NO_DEVICE, "the emulator is set to have none");
    MarkInitialized();
  });
}

CUresult cuDeviceGetCount(int* count) {
  return Call([&] { *count = static_cast<int>(settings.devices); });
}

CUresult cuDeviceGet(CUdevice* device, int ordinal) {
  return Call([&] {
    RequireDevice(ordinal);
    *device = ordinal;
  });
}

CUresult cuDeviceGetName(char* name, int capacity, CUdevice device) {
  return Call([&] {
    RequireDevice(device);
    std::snprintf(name, capacity, "CUDA emulator");
  });
}

CUresult cuDeviceGetAttribute(int* value, CUdevice_attribute attribute, CUdevice device) {
  return Call([&] {
    RequireDevice(device);
    *value = static_cast<int>(Attribute(attribute));
  });
}

CUresult cuDeviceTotalMem(size_t* bytes, CUdevice device) {
  return Call([&] {
    RequireDevice(device);
    *bytes = settings.memory_bytes;
  });
}

CUresult cuDevicePrimaryCtxRetain(CUcontext* context, CUdevice device) {
  return Call([&] {
    RequireDevice(device);
    CUcontext& primary = primary_contexts[device];
    if (primary == nullptr) primary = Handles<CUctx_st>::Add(std::make_shared<CUctx_st>());
    *context = primary;
  });
}

CUresult cuCtxPushCurrent(CUcontext context) {
  return Call([&] {
    Handles<CUctx_st>::Find(context);
    Require(context_depth < std::size(context_stack), CUDA_ERROR_INVALID_CONTEXT,
            "contexts are pushed and never popped");
    context_stack[context_depth++] = context;
  });
}

CUresult cuCtxPopCurrent(CUcontext* context) {
  return Call([&] {
    CUctx_st& current = CurrentContext();
    if (context != nullptr) *context = &current;
    --context_depth;
  });
}

CUresult cuCtxSynchronize() {
  return Call([] {
    CurrentContext().Drain();
    CurrentContext().FinishSynchronizing();
  });
}

/// The real NVRTC asks for the driver's cache through this, and crashes if it is absent.
CUresult cuGetExportTable(const void** table, const CUuuid* /*id*/) {
  *table = nullptr;
  return CUDA_ERROR_NOT_SUPPORTED;
}
