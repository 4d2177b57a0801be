#include "runtime/gpu/context.h"

#include <unistd.h>

#include <utility>

#include "runtime/device_api.h"
#include "runtime/os/turn_lock.h"
#include "support/error.h"

namespace tvm::runtime {
namespace {

constexpr size_t kMostRetired = 32;

struct Contexts {
  /// Never destroyed, because tensors may be released while the process exits.
  static Contexts& Get() {
    static auto* const contexts = new Contexts;
    return *contexts;
  }

  TurnLock mutex;
  std::vector<GpuContext*> all;
};

/// The main thread's objects are destroyed at exit before all static ones, the drivers' included.
struct FinishAtExit {
  ~FinishAtExit() {
    if (gettid() == getpid()) GpuContext::FinishAll();
  }
};

bool ArmFinishAtExit() {
  thread_local const FinishAtExit finish;
  return true;
}

/// For a program that leaves all GPU work to other threads.
[[maybe_unused]] const bool kIsArmedAtLoad = ArmFinishAtExit();

}  // namespace

GpuContext& GpuContext::For(Device device) {
  DeviceApi::For(device);
  const GpuList& list = GpusOf(device.device_type);
  if (list.devices.empty()) throw InvalidInput(DeviceName(device), " is not a GPU.");
  ArmFinishAtExit();

  Gpu* gpu = list.devices[device.device_id];
  Contexts& contexts = Contexts::Get();
  const std::lock_guard lock(contexts.mutex);
  for (GpuContext* context : contexts.all) {
    if (&context->gpu_ == gpu) return *context;
  }
  return *contexts.all.emplace_back(new GpuContext(device, *gpu));
}

void GpuContext::FinishAll() {
  Contexts& contexts = Contexts::Get();
  const std::lock_guard lock(contexts.mutex);
  for (GpuContext* context : contexts.all) {
    if (context->generation_ != ForkGeneration()) continue;
    try {
      if (context->may_be_working_.exchange(false)) context->gpu_.Synchronize();
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): no one is left to tell.
    }
  }
}

GpuContext::GpuContext(Device device, Gpu& gpu)
    : device_(device), gpu_(gpu), pool_(gpu, DeviceName(device)), failures_(gpu, pool_) {}

void GpuContext::ExpectUsable() {
  if (generation_ != ForkGeneration()) {
    throw DeviceError("cannot use ", DeviceName(device_), ": ", kForkedReason, ".");
  }
  may_be_working_.store(true, std::memory_order_relaxed);
}

Gpu& GpuContext::gpu() {
  ExpectUsable();
  return gpu_;
}

GpuPool& GpuContext::pool() {
  ExpectUsable();
  return pool_;
}

FailureLog& GpuContext::failures() {
  ExpectUsable();
  return failures_;
}

GpuStreams& GpuContext::streams() {
  if (GpuStreams* streams = gpu().streams()) return *streams;
  throw Unsupported(DeviceName(device_), " has no streams: only CUDA and ROCm devices do.");
}

void GpuContext::Synchronize() {
  ExpectUsable();
  WaitAndDestroyRetired();
  failures_.CheckThisThread();
}

void GpuContext::Retire(std::shared_ptr<const void> object) {
  // In a forked child the object is only ever kept, and the lock's holder may be missing.
  if (generation_ != ForkGeneration()) {
    new std::shared_ptr(std::move(object));  // NOLINT(clang-analyzer-cplusplus.NewDeleteLeaks)
    return;
  }
  const std::lock_guard lock(mutex_);
  retired_.push_back(std::move(object));
}

void GpuContext::LimitRetired() {
  ExpectUsable();
  std::unique_lock lock(mutex_);
  if (retired_.size() < kMostRetired) return;
  lock.unlock();
  WaitAndDestroyRetired();
}

void GpuContext::WaitAndDestroyRetired() {
  std::unique_lock lock(mutex_);
  std::vector<std::shared_ptr<const void>> done = std::exchange(retired_, {});
  lock.unlock();
  gpu_.Synchronize();
  // In order, since a recording is retired before its kernels.
  for (std::shared_ptr<const void>& object : done) object.reset();
}

Doubts GpuContext::DoubtsAbout(GpuAddress address, int64_t bytes) {
  if (bytes == 0) return {};
  if (address == 0 || (gpu().streams() == nullptr && !pool_.Holds(address, bytes))) {
    throw InvalidInput("a tensor on ", DeviceName(device_),
                       " is not in memory that libtvm allocated there.");
  }
  return pool_.DoubtsAbout(address);
}

void GpuContext::NoteWrite(GpuAddress address, int64_t bytes, Write write, const Doubts& doubts) {
  if (bytes != 0 && !pool().NoteWrite(address, bytes, write, doubts)) failures_.Check(doubts);
}

}  // namespace tvm::runtime
