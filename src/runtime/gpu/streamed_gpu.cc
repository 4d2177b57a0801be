#include "runtime/gpu/streamed_gpu.h"

#include <exception>
#include <memory>

#include "support/error.h"

namespace tvm::runtime {
namespace {

constexpr GpuStream kDefaultStream = 0;

}  // namespace

StreamedGpu::StreamedGpu(GpuInfo info) : info_(std::move(info)) {
  if (pthread_key_create(&choice_, nullptr) != 0) {
    throw DeviceError("this process has run out of thread-specific keys.");
  }
}

void StreamedGpu::Submit(const std::function<void(GpuStream)>& give) {
  const GpuStream stream = Current();
  const Activation active(*this);
  const std::lock_guard lock(mutex_);
  PutAfterOurWork(stream);
  std::exception_ptr error;
  try {
    give(stream);
  } catch (const Error&) {
    error = std::current_exception();  // Some of the work may have been given all the same.
  }
  if (stream != kDefaultStream) RecordEvent(last_work_, stream);
  last_was_default_ = stream == kDefaultStream;
  if (error) std::rethrow_exception(error);
}

void StreamedGpu::PutAfterOurWork(GpuStream stream) {
  if (last_was_default_ && stream == kDefaultStream) return;
  if (last_work_ == nullptr) last_work_ = NewEvent(/*is_timed=*/false);
  if (last_was_default_) RecordEvent(last_work_, kDefaultStream);
  MakeStreamWait(stream, last_work_);
}

void StreamedGpu::Upload(GpuAddress to, const void* from, int64_t bytes) {
  Submit([&](GpuStream stream) { StartUpload(to, from, bytes, stream); });
  Synchronize();  // If the host's memory is pinned, the device reads it only when its turn comes.
}

void StreamedGpu::Download(void* to, GpuAddress from, int64_t bytes) {
  Submit([&](GpuStream stream) { StartDownload(to, from, bytes, stream); });
  Synchronize();
}

void StreamedGpu::Copy(GpuAddress to, GpuAddress from, int64_t bytes) {
  Submit([&](GpuStream stream) { StartCopy(to, from, bytes, stream); });
}

void StreamedGpu::Launch(std::span<const GpuLaunch> launches) {
  Submit([&](GpuStream stream) {
    for (const GpuLaunch& launch : launches) StartKernel(launch, stream);
  });
}

void StreamedGpu::Synchronize() {
  const Activation active(*this);
  std::unique_lock lock(mutex_);
  const Event last = last_was_default_ ? nullptr : last_work_;
  // Another thread may now record the event again, but only ever after later work.
  lock.unlock();
  if (last == nullptr) {
    WaitForStream(kDefaultStream);
  } else {
    WaitForEvent(last);
  }
}

double StreamedGpu::Time(const std::function<void()>& give_work) {
  const Activation active(*this);
  const auto destroy = [this](Event event) { DeleteEvent(event); };
  const std::unique_ptr<void, decltype(destroy)> start(NewEvent(/*is_timed=*/true), destroy);
  const std::unique_ptr<void, decltype(destroy)> end(NewEvent(/*is_timed=*/true), destroy);
  Submit([&](GpuStream stream) { RecordEvent(start.get(), stream); });
  give_work();
  Submit([&](GpuStream stream) { RecordEvent(end.get(), stream); });
  WaitForEvent(end.get());
  return Milliseconds(start.get(), end.get()) / 1000.0;
}

GpuStream StreamedGpu::Create() {
  const Activation active(*this);
  const std::lock_guard lock(mutex_);
  if (idle_.empty()) idle_.push_back(NewStream());
  const GpuStream stream = idle_.back();
  idle_.pop_back();
  in_use_.insert(stream);
  return stream;
}

void StreamedGpu::Destroy(GpuStream stream) {
  const std::lock_guard lock(mutex_);
  if (in_use_.erase(stream) == 0) {
    throw InvalidInput("the stream ", stream,
                       " was not created on this device, or is already freed.");
  }
  idle_.push_back(stream);
  if (Current() == stream) Choose(kDefaultStream);
}

GpuStream StreamedGpu::Current() {
  return reinterpret_cast<GpuStream>(pthread_getspecific(choice_));
}

void StreamedGpu::Choose(GpuStream stream) {
  pthread_setspecific(choice_, reinterpret_cast<void*>(stream));  // NOLINT: it is a pointer
}

void StreamedGpu::WaitFor(GpuStream stream) {
  Submit([&](GpuStream ours) {
    if (stream == kAll) return WaitForDevice();
    if (stream == ours) return;
    if (foreign_work_ == nullptr) foreign_work_ = NewEvent(/*is_timed=*/false);
    RecordEvent(foreign_work_, stream);
    MakeStreamWait(ours, foreign_work_);
  });
}

void StreamedGpu::HoldBack(GpuStream stream) {
  const Activation active(*this);
  const std::lock_guard lock(mutex_);
  PutAfterOurWork(stream);
}

}  // namespace tvm::runtime
