#include "runtime/gpu/lazy_gpu.h"

#include <atomic>
#include <mutex>

#include "support/error.h"

namespace tvm::runtime {
namespace {

class LazyGpu final : public Gpu {
 public:
  LazyGpu(DLDeviceType kind, GpuInfo info, std::function<std::unique_ptr<Gpu>()> open)
      : kind_(kind), info_(std::move(info)), open_(std::move(open)) {}

  const GpuInfo& info() const override { return info_; }

  GpuAddress Allocate(int64_t bytes) override { return Opened().Allocate(bytes); }
  void Free(GpuAddress address) override { Opened().Free(address); }

  void Upload(GpuAddress to, const void* from, int64_t bytes) override {
    Opened().Upload(to, from, bytes);
  }
  void Download(void* to, GpuAddress from, int64_t bytes) override {
    Opened().Download(to, from, bytes);
  }
  void Copy(GpuAddress to, GpuAddress from, int64_t bytes) override {
    Opened().Copy(to, from, bytes);
  }

  std::vector<std::unique_ptr<GpuKernel>> Load(const DeviceCode& code) override {
    if (code.device != kind_) throw DeviceError("the code is for another kind of GPU.");
    return Opened().Load(code);
  }
  void Launch(std::span<const GpuLaunch> launches) override { Opened().Launch(launches); }
  std::function<void()> Record(std::vector<GpuLaunch> launches) override {
    return Opened().Record(std::move(launches));
  }

  void Synchronize() override {
    if (Gpu* gpu = opened_) gpu->Synchronize();
  }
  double Time(const std::function<void()>& give_work) override { return Opened().Time(give_work); }

 private:
  Gpu& Opened() {
    if (Gpu* gpu = opened_) return *gpu;
    const std::lock_guard lock(opening_);
    if (opened_ == nullptr) opened_ = open_().release();
    return *opened_;
  }

  const DLDeviceType kind_;
  const GpuInfo info_;
  const std::function<std::unique_ptr<Gpu>()> open_;
  std::mutex opening_;
  std::atomic<Gpu*> opened_ = nullptr;
};

}  // namespace

Gpu* NewLazyGpu(DLDeviceType kind, GpuInfo info, std::function<std::unique_ptr<Gpu>()> open) {
  return new LazyGpu(kind, std::move(info), std::move(open));
}

}  // namespace tvm::runtime
