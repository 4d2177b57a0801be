#pragma once

#include <tvm/runtime/ndarray.h>

#include <atomic>
#include <memory>
#include <mutex>
#include <vector>

#include "runtime/gpu/failure_log.h"
#include "runtime/gpu/pool.h"

namespace tvm::runtime {

/// All that this process holds on one GPU. Any thread may use it.
class GpuContext {
 public:
  /// The context of a GPU, which lasts as long as the process. Throws, saying why, if there is no
  /// such device.
  static GpuContext& For(Device device);
  /// Waits for every GPU, and ignores failures. A driver may crash if it is torn down while it
  /// works, so this runs when the main thread ends, or sooner from a host that knows better.
  static void FinishAll();

  GpuContext(Device device, Gpu& gpu);

  Device device() const { return device_; }

  // Each throws in a forked child.
  Gpu& gpu();
  GpuPool& pool();
  FailureLog& failures();
  /// Also throws if the kind of device has none.
  GpuStreams& streams();

  /// Waits for all work, and throws if a call of this thread has failed.
  void Synchronize();

  /// Keeps a driver's object until the work that has been given is known to be done. This never
  /// calls the driver, so destructors may use it.
  void Retire(std::shared_ptr<const void> object);
  /// Waits and destroys the retired objects, if there are many. Call it before making another.
  void LimitRetired();

  /// The calls that must have succeeded for a tensor of this GPU to be right. Throws if its address
  /// cannot be one of this GPU's.
  Doubts DoubtsAbout(GpuAddress address, int64_t bytes);
  /// Follows the work that writes a range. Where another library could read it without our
  /// knowledge, this waits for the calls that are in doubt and throws their failure.
  void NoteWrite(GpuAddress address, int64_t bytes, Write write, const Doubts& doubts);

 private:
  void ExpectUsable();
  void WaitAndDestroyRetired();

  const Device device_;
  const uint32_t generation_ = ForkGeneration();
  Gpu& gpu_;
  GpuPool pool_;
  FailureLog failures_;
  std::atomic<bool> may_be_working_{false};

  std::mutex mutex_;
  std::vector<std::shared_ptr<const void>> retired_;
};

}  // namespace tvm::runtime
