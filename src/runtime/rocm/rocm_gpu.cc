#include "runtime/rocm/rocm_gpu.h"

#include "runtime/gpu/pool.h"
#include "support/error.h"

namespace tvm::runtime {
namespace {

struct Module {
  ~Module() {
    if (handle != nullptr) static_cast<void>(HipApi::Get().module_unload(handle));
  }

  std::string image;  ///< HIP may read it again when a kernel is first used.
  hipModule_t handle = nullptr;
};

struct RocmKernel : GpuKernel {
  std::shared_ptr<const Module> module;
  hipFunction_t function = nullptr;
  KernelInfo info;
};

hipStream_t AsStream(GpuStream stream) { return reinterpret_cast<hipStream_t>(stream); }  // NOLINT
hipEvent_t AsEvent(void* event) { return static_cast<hipEvent_t>(event); }

}  // namespace

int RocmGpu::Activate() {
  int previous = 0;
  api_.Check(api_.device_get(&previous), "find the current device");
  if (previous != index_) api_.Check(api_.device_set(index_), "use the device");
  return previous;
}

void RocmGpu::Deactivate(int previous) noexcept {
  if (previous != index_) static_cast<void>(api_.device_set(previous));
}

GpuAddress RocmGpu::Allocate(int64_t bytes) {
  const Activation active(*this);
  void* address = nullptr;
  api_.Check(api_.allocate(&address, bytes), "allocate memory");
  return AsGpuAddress(address);
}

void RocmGpu::Free(GpuAddress address) {
  const Activation active(*this);
  api_.Check(api_.free(AsPointer(address)), "free memory");
}

std::vector<std::unique_ptr<GpuKernel>> RocmGpu::Load(const DeviceCode& code) {
  if (code.arch != info().arch) {
    throw DeviceError("it was compiled for ", code.arch, ", and this GPU is ", info().arch,
                      ". Compile it with the target \"rocm -mcpu=", info().arch, "\".");
  }
  const Activation active(*this);
  std::vector<std::shared_ptr<const Module>> modules;
  for (const CodeUnit& unit : code.units) {
    auto module = std::make_shared<Module>();
    module->image = unit.code;
    hipModule_t handle = nullptr;
    api_.Check(api_.module_load(&handle, module->image.data()), "load the code");
    module->handle = handle;
    modules.push_back(std::move(module));
  }
  std::vector<std::unique_ptr<GpuKernel>> kernels;
  for (const KernelInfo& description : code.kernels) {
    auto kernel = std::make_unique<RocmKernel>();
    kernel->module = modules[description.unit];
    kernel->info = description;
    api_.Check(
        api_.module_function(&kernel->function, kernel->module->handle, description.symbol.c_str()),
        "find the kernel " + description.symbol);
    kernels.push_back(std::move(kernel));
  }
  return kernels;
}

void RocmGpu::StartKernel(const GpuLaunch& launch, GpuStream stream) {
  const auto& kernel = static_cast<const RocmKernel&>(*launch.kernel);
  // Every argument takes 8 bytes, so side by side they are the kernel's own layout of them.
  size_t bytes = launch.arguments.size() * sizeof(int64_t);
  void* extra[] = {HIP_LAUNCH_PARAM_BUFFER_POINTER, const_cast<int64_t*>(launch.arguments.data()),
                   HIP_LAUNCH_PARAM_BUFFER_SIZE, &bytes, HIP_LAUNCH_PARAM_END};
  const auto& threads = kernel.info.threads;
  const hipError_t result = api_.launch(
      kernel.function, launch.blocks[0], launch.blocks[1], launch.blocks[2], threads[0], threads[1],
      threads[2], kernel.info.dynamic_shared_bytes, AsStream(stream), nullptr, extra);
  if (result != hipSuccess) api_.Check(result, "launch " + kernel.info.symbol);
}

void RocmGpu::StartUpload(GpuAddress to, const void* from, int64_t bytes, GpuStream stream) {
  api_.Check(api_.upload(AsPointer(to), const_cast<void*>(from), bytes, AsStream(stream)),
             "copy to the device");
}

void RocmGpu::StartDownload(void* to, GpuAddress from, int64_t bytes, GpuStream stream) {
  api_.Check(api_.download(to, AsPointer(from), bytes, AsStream(stream)), "copy from the device");
}

void RocmGpu::StartCopy(GpuAddress to, GpuAddress from, int64_t bytes, GpuStream stream) {
  api_.Check(api_.copy(AsPointer(to), AsPointer(from), bytes, AsStream(stream)),
             "copy on the device");
}

GpuStream RocmGpu::NewStream() {
  hipStream_t stream = nullptr;
  api_.Check(api_.stream_create(&stream, hipStreamNonBlocking), "create a stream");
  return reinterpret_cast<GpuStream>(stream);
}

StreamedGpu::Event RocmGpu::NewEvent(bool is_timed) {
  hipEvent_t event = nullptr;
  api_.Check(api_.event_create(&event, is_timed ? hipEventDefault : hipEventDisableTiming),
             "create an event");
  return event;
}

void RocmGpu::DeleteEvent(Event event) noexcept {
  static_cast<void>(api_.event_destroy(AsEvent(event)));
}

void RocmGpu::RecordEvent(Event event, GpuStream stream) {
  api_.Check(api_.event_record(AsEvent(event), AsStream(stream)), "record an event");
}

void RocmGpu::MakeStreamWait(GpuStream stream, Event event) {
  api_.Check(api_.stream_wait(AsStream(stream), AsEvent(event), 0), "order two streams");
}

float RocmGpu::Milliseconds(Event start, Event end) {
  float milliseconds = 0;
  api_.Check(api_.event_elapsed(&milliseconds, AsEvent(start), AsEvent(end)), "read its clock");
  return milliseconds;
}

void RocmGpu::WaitForEvent(Event event) {
  api_.Check(api_.event_synchronize(AsEvent(event)), "finish its work");
}

void RocmGpu::WaitForStream(GpuStream stream) {
  api_.Check(api_.stream_synchronize(AsStream(stream)), "finish its work");
}

void RocmGpu::WaitForDevice() { api_.Check(api_.device_synchronize(), "finish its work"); }

}  // namespace tvm::runtime
