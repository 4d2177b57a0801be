#include "runtime/gpu/sharing.h"

#include "runtime/device_api.h"
#include "runtime/gpu/context.h"
#include "runtime/tensor_layout.h"

namespace tvm::runtime {

GpuStreams* StreamsOf(Device device) {
  if (device.device_type == kDLCPU || !DeviceExists(device)) return nullptr;
  return GpuContext::For(device).gpu().streams();
}

void Lend(const NDArray& tensor, std::optional<GpuStream> stream, bool lasts) {
  GpuContext& context = GpuContext::For(tensor->device);
  const GpuAddress address = AsGpuAddress(tensor->data);
  context.failures().Check(context.DoubtsAbout(address, ByteCount(tensor)));
  if (stream) context.streams().HoldBack(*stream);
  context.pool().Share(address, stream && lasts ? *stream : GpuStreams::kAll);
}

}  // namespace tvm::runtime
