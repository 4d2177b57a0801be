#pragma once

#include "runtime/cuda/cuda_api.h"
#include "runtime/gpu/streamed_gpu.h"

namespace tvm::runtime {

/// An NVIDIA GPU. It works in the device's primary context, which the CUDA runtime and so PyTorch
/// use too, and records launches as a CUDA graph.
class CudaGpu final : public StreamedGpu {
 public:
  CudaGpu(CUdevice device, GpuInfo info) : StreamedGpu(std::move(info)), device_(device) {}

  GpuAddress Allocate(int64_t bytes) override;
  void Free(GpuAddress address) override;
  std::vector<std::unique_ptr<GpuKernel>> Load(const DeviceCode& code) override;
  std::function<void()> Record(std::vector<GpuLaunch> launches) override;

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

  /// Destroys the handle with its last reference.
  template <typename Object>
  std::shared_ptr<Object> Own(Object* handle, CUresult (*destroy)(Object*));

  const CudaApi& api_ = CudaApi::Get();
  const CUdevice device_;
  std::mutex opening_;
  CUcontext context_ = nullptr;
};

}  // namespace tvm::runtime
