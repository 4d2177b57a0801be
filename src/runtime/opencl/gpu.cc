#include "runtime/opencl/gpu.h"

#include <mutex>

#include "runtime/gpu/address_table.h"
#include "runtime/opencl/kernel.h"
#include "runtime/opencl/uploader.h"
#include "support/error.h"

namespace tvm::runtime::opencl {
namespace {

Owned<cl_context> NewContext(const Device& device) {
  const cl_context_properties properties[] = {
      CL_CONTEXT_PLATFORM, reinterpret_cast<cl_context_properties>(device.platform), 0};
  cl_int status = CL_SUCCESS;
  cl_context context = Cl().CreateContext(properties, 1, &device.id, nullptr, nullptr, &status);
  Check(status, "open " + device.info.name);
  return Own(context, Cl().ReleaseContext);
}

Owned<cl_command_queue> NewQueue(cl_context context, const Device& device) {
  cl_int status = CL_SUCCESS;
  cl_command_queue queue =
      Cl().CreateCommandQueue(context, device.id, CL_QUEUE_PROFILING_ENABLE, &status);
  Check(status, "open " + device.info.name);
  return Own(queue, Cl().ReleaseCommandQueue);
}

cl_ulong Nanoseconds(const Owned<cl_event>& event, cl_profiling_info moment) {
  cl_event handle = event.get();
  Check(Cl().WaitForEvents(1, &handle), "finish its work");
  cl_ulong time = 0;
  Check(Cl().GetEventProfilingInfo(handle, moment, sizeof time, &time, nullptr), "read a timer");
  return time;
}

class OpenClGpu final : public Gpu {
 public:
  explicit OpenClGpu(const Device& device)
      : device_(device),
        context_(NewContext(device)),
        queue_(NewQueue(context_.get(), device)),
        uploader_(queue_.get()) {}

  const GpuInfo& info() const override { return device_.info; }

  GpuAddress Allocate(int64_t bytes) override {
    const std::lock_guard lock(mutex_);
    // Drivers promise more than the device holds, and fail only the kernel that needs it all.
    if (bytes > info().memory_bytes - allocated_bytes_) {
      throw DeviceError(info().name, " is out of memory: it cannot allocate ", bytes,
                        " bytes, with ", allocated_bytes_, " of its ", info().memory_bytes,
                        " in use.");
    }
    const GpuAddress address = addresses_.Add(NewBuffer(bytes), bytes);
    allocated_bytes_ += bytes;
    return address;
  }

  void Free(GpuAddress address) override {
    const std::lock_guard lock(mutex_);
    allocated_bytes_ -= addresses_.Remove(address).bytes;
  }

  void Upload(GpuAddress to, const void* from, int64_t bytes) override {
    const auto [buffer, offset] = Find(to, bytes);
    uploader_.Write(buffer.get(), offset, static_cast<const char*>(from), bytes);
  }

  void Download(void* to, GpuAddress from, int64_t bytes) override {
    const auto [buffer, offset] = Find(from, bytes);
    Check(Cl().EnqueueReadBuffer(queue_.get(), buffer.get(), CL_TRUE, offset, bytes, to, 0, nullptr,
                                 nullptr),
          "copy from the device");
    uploader_.Collect();
  }

  void Copy(GpuAddress to, GpuAddress from, int64_t bytes) override {
    const auto source = Find(from, bytes);
    const auto target = Find(to, bytes);
    Check(Cl().EnqueueCopyBuffer(queue_.get(), source.memory.get(), target.memory.get(),
                                 source.offset, target.offset, bytes, 0, nullptr, nullptr),
          "copy within the device");
  }

  std::vector<std::unique_ptr<GpuKernel>> Load(const DeviceCode& code) override {
    return BuildKernels(context_.get(), device_, code);
  }

  void Launch(std::span<const GpuLaunch> launches) override {
    const std::lock_guard lock(mutex_);
    for (const GpuLaunch& launch : launches) Enqueue(launch);
    Check(Cl().Flush(queue_.get()), "start its kernels");
  }

  void Synchronize() override {
    Check(Cl().Finish(queue_.get()), "finish its work");
    uploader_.Collect();
  }

  double Time(const std::function<void()>& give_work) override {
    const Owned<cl_mem> scratch = NewBuffer(1);
    const Owned<cl_event> before = Tick(scratch.get());
    give_work();
    const Owned<cl_event> after = Tick(scratch.get());
    const cl_ulong start = Nanoseconds(before, CL_PROFILING_COMMAND_END);
    const cl_ulong end = Nanoseconds(after, CL_PROFILING_COMMAND_START);
    return end > start ? 1e-9 * (end - start) : 0;
  }

 private:
  using Addresses = AddressTable<Owned<cl_mem>>;

  Addresses::Place Find(GpuAddress address, int64_t bytes) {
    const std::lock_guard lock(mutex_);
    return addresses_.Find(address, bytes);
  }

  Owned<cl_mem> NewBuffer(int64_t bytes) {
    const std::string action = Text("allocate ", bytes, " bytes on ", info().name);
    cl_int status = CL_SUCCESS;
    cl_mem created = Cl().CreateBuffer(context_.get(), CL_MEM_READ_WRITE, bytes, nullptr, &status);
    Check(status, action);
    Owned<cl_mem> buffer = Own(created, Cl().ReleaseMemObject);
    // A buffer gets its memory on first use. This is a use, so that running out shows here.
    Check(
        Cl().EnqueueMigrateMemObjects(queue_.get(), 1, &created,
                                      CL_MIGRATE_MEM_OBJECT_CONTENT_UNDEFINED, 0, nullptr, nullptr),
        action);
    return buffer;
  }

  /// The least command that has times: OpenCL 1.2 promises none for a marker.
  Owned<cl_event> Tick(cl_mem scratch) {
    static constexpr char kByte = 0;
    cl_event event = nullptr;
    Check(
        Cl().EnqueueWriteBuffer(queue_.get(), scratch, CL_FALSE, 0, 1, &kByte, 0, nullptr, &event),
        "start a timer");
    return Own(event, Cl().ReleaseEvent);
  }

  void Enqueue(const GpuLaunch& launch) {
    const auto& kernel = static_cast<const Kernel&>(*launch.kernel);
    cl_uint position = 0;
    auto pass = [&](const auto& value) {
      Check(Cl().SetKernelArg(kernel.handle.get(), position++, sizeof value, &value),
            "pass an argument to a kernel");
    };
    for (size_t i = 0; i < launch.arguments.size(); ++i) {
      cl_long value = launch.arguments[i];
      if (kernel.info.is_address[i]) {
        const auto place = value == 0 ? Addresses::Place{} : addresses_.Find(value, 0);
        pass(place.memory.get());
        value = place.offset;
      }
      pass(value);
    }
    size_t block[3];
    size_t grid[3];
    for (int axis = 0; axis < 3; ++axis) {
      block[axis] = kernel.info.threads[axis];
      grid[axis] = block[axis] * launch.blocks[axis];
    }
    const cl_int status = Cl().EnqueueNDRangeKernel(queue_.get(), kernel.handle.get(), 3, nullptr,
                                                    grid, block, 0, nullptr, nullptr);
    if (status != CL_SUCCESS) Check(status, "launch the kernel " + kernel.info.symbol);
  }

  const Device device_;
  const Owned<cl_context> context_;
  const Owned<cl_command_queue> queue_;
  Uploader uploader_;
  /// Guards what follows, and kernels' arguments. The rest of OpenCL is safe for threads.
  std::mutex mutex_;
  Addresses addresses_;
  int64_t allocated_bytes_ = 0;
};

}  // namespace

std::unique_ptr<Gpu> Open(const Device& device) { return std::make_unique<OpenClGpu>(device); }

}  // namespace tvm::runtime::opencl
