#pragma once

#include "runtime/gpu/streamed_gpu.h"
#include "runtime/rocm/hip_api.h"

namespace tvm::runtime {

/// An AMD GPU. It records nothing, since not every version of HIP takes a module's kernel in a
/// graph.
class RocmGpu final : public StreamedGpu {
 public:
  RocmGpu(int index, GpuInfo info) : StreamedGpu(std::move(info)), index_(index) {}

  GpuAddress Allocate(int64_t bytes) override;
  void Free(GpuAddress address) override;
  std::vector<std::unique_ptr<GpuKernel>> Load(const DeviceCode& code) override;

 private:
  int Activate() override;
  void Deactivate(int previous) noexcept override;
  void StartUpload(GpuAddress to, const void* from, int64_t bytes, GpuStream stream) override;
  void StartDownload(void* to, GpuAddress from, int64_t bytes, GpuStream stream) override;
  void StartCopy(GpuAddress to, GpuAddress from, int64_t bytes, GpuStream stream) override;
  void StartKernel(const GpuLaunch& launch, GpuStream stream) override;
  GpuStream NewStream() override;
  Event NewEvent(bool is_timed) override;
  void DeleteEvent(Event event) noexcept override;
  void RecordEvent(Event event, GpuStream stream) override;
  void MakeStreamWait(GpuStream stream, Event event) override;
  float Milliseconds(Event start, Event end) override;
  void WaitForEvent(Event event) override;
  void WaitForStream(GpuStream stream) override;
  void WaitForDevice() override;

  const HipApi& api_ = HipApi::Get();
  const int index_;
};

}  // namespace tvm::runtime
