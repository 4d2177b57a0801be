#include <cstring>
#include <string>

#include "cuda_emulator/device/global_memory.h"
#include "cuda_emulator/driver/call.h"
#include "cuda_emulator/driver/queue.h"
#include "cuda_emulator/settings.h"

using namespace cuda_emulator;

namespace {

/// A copy checks this when it is queued, and again when it runs.
void* DeviceBytes(CUdeviceptr address, size_t bytes) {
  if (bytes > 0 && !global_memory.Holds(address, bytes)) {
    throw Failure{CUDA_ERROR_INVALID_VALUE,
                  Join("a copy of ", bytes, " bytes at ", global_memory.Describe(address))};
  }
  return reinterpret_cast<void*>(address);
}

}  // namespace

CUresult cuMemAlloc(CUdeviceptr* address, size_t bytes) {
  return Call([&] {
    CurrentContext();
    Require(bytes > 0, CUDA_ERROR_INVALID_VALUE, "an allocation of 0 bytes");
    *address = global_memory.Allocate(bytes);
    ++counters.allocations;
  });
}

/// The real one may wait for work that uses the memory, but does not promise to.
CUresult cuMemFree(CUdeviceptr address) {
  return Call([&] {
    CurrentContext();
    if (address == 0) return;
    global_memory.Free(address);
    ++counters.frees;
  });
}

/// The host's memory is pageable, so the driver has taken its own copy by the time it returns.
CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void* from, size_t bytes, CUstream stream) {
  return Call([&] {
    DeviceBytes(to, bytes);
    FindStream(stream).Give([to, staged = std::string(static_cast<const char*>(from), bytes)] {
      std::memcpy(DeviceBytes(to, staged.size()), staged.data(), staged.size());
    });
    counters.uploaded_bytes += static_cast<int64_t>(bytes);
  });
}

/// The real one may wait for a copy to pageable memory, but does not promise to.
CUresult cuMemcpyDtoHAsync(void* to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return Call([&] {
    DeviceBytes(from, bytes);
    FindStream(stream).Give([=] { std::memcpy(to, DeviceBytes(from, bytes), bytes); });
  });
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr to, CUdeviceptr from, size_t bytes, CUstream stream) {
  return Call([&] {
    DeviceBytes(to, bytes);
    DeviceBytes(from, bytes);
    Require(to + bytes <= from || from + bytes <= to, CUDA_ERROR_INVALID_VALUE,
            "the two ranges of a copy overlap");
    FindStream(stream).Give(
        [=] { std::memcpy(DeviceBytes(to, bytes), DeviceBytes(from, bytes), bytes); });
  });
}
