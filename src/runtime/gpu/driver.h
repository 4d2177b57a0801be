#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "runtime/gpu/device_code.h"
#include "runtime/gpu/limits.h"

// What a GPU back end implements. Pooling, replay, failures and tensors are built on this, once for
// all of them. Every fault is a DeviceError, after which the device can still be used.

namespace tvm::runtime {

/// A place in a GPU's memory. Adding to it moves within its allocation, but only the driver knows
/// what it means: OpenCL and Vulkan pack a buffer's handle and an offset. 0 is no memory.
using GpuAddress = uint64_t;

struct GpuInfo {
  std::string name;
  std::string arch{};                   ///< As in DeviceCode.
  std::vector<std::string> features{};  ///< As in DeviceCode.
  GpuLimits limits{};
  int64_t memory_bytes = 0;
  std::string version{};  ///< "9.0": the compute capability, or the version of OpenCL or Vulkan.
  int64_t warp_size = 0;  ///< 0 if it is not known.
};

/// A kernel that is ready to run on one GPU.
class GpuKernel {
 public:
  virtual ~GpuKernel() = default;
};

struct GpuLaunch {
  const GpuKernel* kernel;
  std::array<int64_t, 3> blocks;  ///< Each is positive, and within the device's limits.
  std::vector<int64_t> arguments;
};

/// A stream of CUDA or HIP, which may be another library's. 0 is the legacy default stream.
using GpuStream = uintptr_t;

/// How a GPU's work is ordered with that of other libraries. Each thread gives its work through a
/// stream of its choice. Our own work still runs in the order in which it is given, whatever the
/// streams, so memory and executors are safe to use on any.
class GpuStreams {
 public:
  /// In `WaitFor`, every stream. The host then waits.
  static constexpr GpuStream kAll = ~GpuStream{0};

  virtual GpuStream Create() = 0;
  /// Takes one that `Create` gave. If this thread has chosen it, it goes back to the default.
  virtual void Destroy(GpuStream stream) = 0;

  /// This thread's choice.
  virtual GpuStream Current() = 0;
  virtual void Choose(GpuStream stream) = 0;

  /// Our later work runs after all that the stream has been given so far.
  virtual void WaitFor(GpuStream stream) = 0;
  /// The stream's later work runs after all of ours so far.
  virtual void HoldBack(GpuStream stream) = 0;

 protected:
  ~GpuStreams() = default;
};

/// One device. Any thread may use it. Work runs in the order in which it is given, each step seeing
/// all that earlier ones wrote, and a call waits only where it says so. What is freed or destroyed
/// must be in use by no work that is yet to finish.
class Gpu {
 public:
  virtual ~Gpu() = default;

  virtual const GpuInfo& info() const = 0;

  /// Aligned to 64 bytes. `bytes` is positive, and within the limit for a buffer.
  virtual GpuAddress Allocate(int64_t bytes) = 0;
  virtual void Free(GpuAddress address) = 0;

  /// `from` may change as soon as this returns.
  virtual void Upload(GpuAddress to, const void* from, int64_t bytes) = 0;
  /// Waits.
  virtual void Download(void* to, GpuAddress from, int64_t bytes) = 0;
  /// The ranges do not overlap.
  virtual void Copy(GpuAddress to, GpuAddress from, int64_t bytes) = 0;

  /// One for each of the code's kernels. Throws if the code is for another GPU.
  virtual std::vector<std::unique_ptr<GpuKernel>> Load(const DeviceCode& code) = 0;
  virtual void Launch(std::span<const GpuLaunch> launches) = 0;
  /// A function that does what `Launch` would, at less cost to the host. It may be called again
  /// before its earlier work has finished.
  virtual std::function<void()> Record(std::vector<GpuLaunch> launches) {
    return [this, launches = std::move(launches)] { Launch(launches); };
  }

  /// Waits for all work.
  virtual void Synchronize() = 0;
  /// The seconds that the device's own clock counts over the work that `give_work` gives. Waits.
  virtual double Time(const std::function<void()>& give_work) = 0;

  /// Null unless other libraries can share the device's streams and addresses.
  virtual GpuStreams* streams() { return nullptr; }
};

/// A back end's devices, which last as long as the process. A back end looks for them once, and
/// opens a device only when it is first given work.
struct GpuList {
  std::vector<Gpu*> devices;
  std::string why_absent{};  ///< If there are none: the cause, and what to install.
};

// Each exists only in a build with its back end.
const GpuList& CudaGpus();
const GpuList& OpenClGpus();
const GpuList& VulkanGpus();
const GpuList& RocmGpus();

bool HasGpuBackEnd(DLDeviceType kind);

inline constexpr std::string_view kForkedReason =
    "this process was forked from one that had opened the GPU's driver, which does not survive a "
    "fork. Start processes by \"spawn\" instead";

/// Any kind's. There are none of a kind that this build lacks, or that was looked for before this
/// process was forked: no driver survives that.
const GpuList& GpusOf(DLDeviceType kind);

}  // namespace tvm::runtime
