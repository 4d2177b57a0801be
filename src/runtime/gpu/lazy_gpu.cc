#include "runtime/gpu/lazy_gpu.h"

#include <pthread.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <mutex>

#include "support/error.h"

namespace tvm::runtime {
namespace {

std::atomic<bool> drivers_are_usable = true;

void RequireUsableDrivers() {
  if (DriversAreUsable()) return;
  throw DeviceError(
      "a GPU cannot be used while the process exits, or in a child that was forked after its "
      "parent looked for GPUs. Start the child afresh, as multiprocessing's \"spawn\" does.");
}

void RequireFit(const KernelInfo& kernel, const GpuInfo& gpu) {
  auto require = [&](int64_t needed, int64_t most, const char* what) {
    if (needed <= most) return;
    throw DeviceError("the kernel ", kernel.symbol, " needs ", needed, " ", what, ", but ",
                      gpu.name, " allows ", most, ". Compile for this device.");
  };
  const auto [x, y, z] = kernel.threads;
  require(x, gpu.limits.threads[0], "threads along x");
  require(y, gpu.limits.threads[1], "threads along y");
  require(z, gpu.limits.threads[2], "threads along z");
  require(x * y * z, gpu.limits.threads_per_block, "threads in a block");
  require(kernel.shared_bytes, gpu.limits.shared_bytes, "bytes of shared memory");
  require(std::ssize(kernel.is_address), gpu.limits.arguments, "arguments");
}

class LazyGpu final : public Gpu {
 public:
  LazyGpu(DLDeviceType kind, GpuInfo info, std::function<std::unique_ptr<Gpu>()> open)
      : kind_(kind), info_(std::move(info)), open_(std::move(open)) {}

  const GpuInfo& info() const override { return info_; }

  GpuAddress Allocate(int64_t bytes) override {
    if (bytes > info_.limits.buffer_bytes) {
      throw DeviceError(info_.name, " is out of memory: it cannot allocate ", bytes,
                        " bytes, since one buffer holds at most ", info_.limits.buffer_bytes, ".");
    }
    return Opened().Allocate(bytes);
  }
  void Free(GpuAddress address) override {
    if (DriversAreUsable()) Opened().Free(address);
  }

  void Upload(GpuAddress to, const void* from, int64_t bytes) override {
    if (bytes != 0) Opened().Upload(to, from, bytes);
  }
  void Download(void* to, GpuAddress from, int64_t bytes) override {
    if (bytes != 0) Opened().Download(to, from, bytes);
  }
  void Copy(GpuAddress to, GpuAddress from, int64_t bytes) override {
    if (bytes != 0) Opened().Copy(to, from, bytes);
  }

  std::vector<std::unique_ptr<GpuKernel>> Load(const DeviceCode& code) override {
    if (code.device != kind_) {
      throw DeviceError("the code was compiled for another kind of GPU than ", info_.name, ".");
    }
    for (const std::string& feature : code.features) {
      if (std::count(info_.features.begin(), info_.features.end(), feature) == 0) {
        throw DeviceError("the code needs ", feature, ", which ", info_.name, " does not have.");
      }
    }
    for (const KernelInfo& kernel : code.kernels) RequireFit(kernel, info_);
    return Opened().Load(code);
  }
  void Launch(std::span<const GpuLaunch> launches) override { Opened().Launch(launches); }
  std::function<void()> Record(std::vector<GpuLaunch> launches) override {
    return [replay = Opened().Record(std::move(launches))] {
      RequireUsableDrivers();
      replay();
    };
  }

  void Synchronize() override {
    if (DriversAreUsable() && opened_ != nullptr) Opened().Synchronize();
  }
  double Time(const std::function<void()>& give_work) override { return Opened().Time(give_work); }

 private:
  Gpu& Opened();

  const DLDeviceType kind_;
  const GpuInfo info_;
  const std::function<std::unique_ptr<Gpu>()> open_;
  std::mutex opening_;
  std::atomic<Gpu*> opened_ = nullptr;
};

struct OpenGpus {
  std::mutex mutex;
  std::vector<Gpu*> gpus;
};

OpenGpus& AllOpenGpus() {
  static auto* const all = new OpenGpus;
  return *all;
}

void FinishAllWork() {
  if (!DriversAreUsable()) return;
  const std::lock_guard lock(AllOpenGpus().mutex);
  for (Gpu* gpu : AllOpenGpus().gpus) {
    try {
      gpu->Synchronize();
    } catch (const Error&) {
      // Nobody is left to want the results.
    }
  }
}

Gpu& LazyGpu::Opened() {
  RequireUsableDrivers();
  if (Gpu* gpu = opened_) return *gpu;
  const std::lock_guard lock(opening_);
  if (opened_ == nullptr) {
    opened_ = open_().release();
    const std::lock_guard all_lock(AllOpenGpus().mutex);
    AllOpenGpus().gpus.push_back(opened_);
    // The last to be registered runs first, so this runs while the driver is whole.
    std::atexit([] {
      FinishAllWork();
      drivers_are_usable = false;
    });
  }
  return *opened_;
}

}  // namespace

Gpu* NewLazyGpu(DLDeviceType kind, GpuInfo info, std::function<std::unique_ptr<Gpu>()> open) {
  pthread_atfork(nullptr, nullptr, [] { drivers_are_usable = false; });
  return new LazyGpu(kind, std::move(info), std::move(open));
}

bool DriversAreUsable() { return drivers_are_usable; }

}  // namespace tvm::runtime
