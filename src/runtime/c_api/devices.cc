#include "runtime/c_api/devices.h"

#include "runtime/c_api/boundary.h"
#include "runtime/device_api.h"
#include "runtime/gpu/sharing.h"
#include "support/error.h"

namespace tvm::runtime::c_api {
namespace {

GpuStream AsStream(TVMStreamHandle stream) { return reinterpret_cast<GpuStream>(stream); }

/// Null if the device has only the default stream. It is then an error to name another.
GpuStreams* StreamsFor(Device device, TVMStreamHandle stream) {
  GpuStreams* streams = StreamsOf(device);
  if (streams == nullptr && stream != nullptr) {
    throw InvalidInput(DeviceName(device), " has no streams, so the stream must be null.");
  }
  return streams;
}

}  // namespace

Device DeviceOf(int64_t device_type, int device_id) {
  // DLDeviceType cannot hold every integer.
  if (device_type < kDLCPU || device_type > kDLCUDAManaged) {
    throw Unsupported("libtvm has no kind of device with the number ", device_type, ".");
  }
  const Device device{static_cast<DLDeviceType>(device_type), device_id};
  DeviceApi::For(device);
  return device;
}

StreamScope::StreamScope(Device device, TVMStreamHandle stream) {
  if (stream == nullptr) return;
  streams_ = StreamsFor(device, stream);
  outer_ = streams_->Current();
  streams_->Choose(AsStream(stream));
}

StreamScope::~StreamScope() {
  if (streams_ != nullptr) streams_->Choose(outer_);
}

extern "C" {

int TVMStreamCreate(int device_type, int device_id, TVMStreamHandle* out) {
  return Guarded([&] {
    NotNull(out, "TVMStreamCreate: out");
    GpuStreams* streams = StreamsOf(DeviceOf(device_type, device_id));
    *out = streams != nullptr ? reinterpret_cast<TVMStreamHandle>(streams->Create()) : nullptr;
  });
}

int TVMStreamFree(int device_type, int device_id, TVMStreamHandle stream) {
  return Guarded([&] {
    GpuStreams* streams = StreamsFor(DeviceOf(device_type, device_id), stream);
    if (stream != nullptr) streams->Destroy(AsStream(stream));
  });
}

int TVMSetStream(int device_type, int device_id, TVMStreamHandle handle) {
  return Guarded([&] {
    GpuStreams* streams = StreamsFor(DeviceOf(device_type, device_id), handle);
    if (streams != nullptr) streams->Choose(AsStream(handle));
  });
}

int TVMSynchronize(int device_type, int device_id, TVMStreamHandle stream) {
  return Guarded([&] {
    const Device device = DeviceOf(device_type, device_id);
    if (GpuStreams* streams = StreamsFor(device, stream)) streams->WaitFor(AsStream(stream));
    DeviceApi::For(device).Synchronize(device_id);
  });
}

int TVMStreamStreamSynchronize(int device_type, int device_id, TVMStreamHandle src,
                               TVMStreamHandle dst) {
  return Guarded([&] {
    GpuStreams* streams = StreamsFor(DeviceOf(device_type, device_id), src != nullptr ? src : dst);
    if (streams == nullptr) return;
    streams->WaitFor(AsStream(src));
    streams->HoldBack(AsStream(dst));
  });
}

}  // extern "C"

}  // namespace tvm::runtime::c_api
