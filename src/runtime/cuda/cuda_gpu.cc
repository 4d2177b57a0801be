#include "runtime/cuda/cuda_gpu.h"

#include "runtime/cuda/cuda_arch.h"
#include "runtime/cuda/trace_range.h"

namespace tvm::runtime {
namespace {

struct CudaKernel : GpuKernel {
  std::shared_ptr<CUmod_st> module;
  CUfunction function = nullptr;
  KernelInfo info;
};

CUstream AsStream(GpuStream stream) { return reinterpret_cast<CUstream>(stream); }  // NOLINT
CUevent AsEvent(void* event) { return static_cast<CUevent>(event); }

/// A launch as the driver takes it, which points into the original.
struct LaunchParameters {
  explicit LaunchParameters(const GpuLaunch& launch)
      : kernel(static_cast<const CudaKernel&>(*launch.kernel)) {
    addresses.reserve(launch.arguments.size());
    for (const int64_t& argument : launch.arguments) {
      addresses.push_back(const_cast<int64_t*>(&argument));
    }
    node.func = kernel.function;
    node.gridDimX = launch.blocks[0];
    node.gridDimY = launch.blocks[1];
    node.gridDimZ = launch.blocks[2];
    node.blockDimX = kernel.info.threads[0];
    node.blockDimY = kernel.info.threads[1];
    node.blockDimZ = kernel.info.threads[2];
    node.sharedMemBytes = kernel.info.dynamic_shared_bytes;
    node.kernelParams = addresses.data();
  }

  const CudaKernel& kernel;
  std::vector<void*> addresses;
  CUDA_KERNEL_NODE_PARAMS_v2 node{};
};

}  // namespace

int CudaGpu::Activate() {
  const std::lock_guard lock(opening_);
  if (context_ == nullptr) {
    CUcontext context = nullptr;
    api_.Check(api_.context_retain(&context, device_), "open the device");
    context_ = context;
  }
  api_.Check(api_.context_push(context_), "use the device");
  return 0;
}

void CudaGpu::Deactivate(int /*previous*/) noexcept {
  CUcontext ours = nullptr;
  api_.context_pop(&ours);
}

template <typename Object>
std::shared_ptr<Object> CudaGpu::Own(Object* handle, CUresult (*destroy)(Object*)) {
  return {handle, [this, destroy](Object* object) {
            if (api_.context_push(context_) != CUDA_SUCCESS) return;
            destroy(object);
            Deactivate(0);
          }};
}

GpuAddress CudaGpu::Allocate(int64_t bytes) {
  const Activation active(*this);
  CUdeviceptr address = 0;
  api_.Check(api_.allocate(&address, bytes), "allocate memory");
  return address;
}

void CudaGpu::Free(GpuAddress address) {
  const Activation active(*this);
  api_.Check(api_.free(address), "free memory");
}

std::vector<std::unique_ptr<GpuKernel>> CudaGpu::Load(const DeviceCode& code) {
  const Activation active(*this);
  std::vector<std::shared_ptr<CUmod_st>> modules;
  for (const CodeUnit& unit : code.units) {
    CUmodule module = nullptr;
    api_.Check(api_.module_load(&module, ChooseCudaImage(unit, code.arch, info().arch).c_str()),
               "load the code, which may need a newer driver");
    modules.push_back(Own(module, api_.module_unload));
  }
  std::vector<std::unique_ptr<GpuKernel>> kernels;
  for (const KernelInfo& description : code.kernels) {
    auto kernel = std::make_unique<CudaKernel>();
    kernel->module = modules[description.unit];
    kernel->info = description;
    api_.Check(
        api_.module_function(&kernel->function, kernel->module.get(), description.symbol.c_str()),
        "find the kernel " + description.symbol);
    if (description.dynamic_shared_bytes > 0) {
      api_.Check(api_.function_set_attribute(kernel->function,
                                             CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                             static_cast<int>(description.dynamic_shared_bytes)),
                 "give shared memory to " + description.symbol);
    }
    kernels.push_back(std::move(kernel));
  }
  return kernels;
}

void CudaGpu::StartKernel(const GpuLaunch& launch, GpuStream stream) {
  const LaunchParameters parameters(launch);
  const CUDA_KERNEL_NODE_PARAMS_v2& node = parameters.node;
  const std::string& symbol = parameters.kernel.info.symbol;
  const TraceRange range(symbol.c_str());
  const CUresult result = api_.launch(
      node.func, node.gridDimX, node.gridDimY, node.gridDimZ, node.blockDimX, node.blockDimY,
      node.blockDimZ, node.sharedMemBytes, AsStream(stream), node.kernelParams, nullptr);
  if (result != CUDA_SUCCESS) api_.Check(result, "launch " + symbol);
}

std::function<void()> CudaGpu::Record(std::vector<GpuLaunch> launches) {
  const Activation active(*this);
  CUgraph graph = nullptr;
  api_.Check(api_.graph_create(&graph, 0), "create a graph");
  const std::shared_ptr<CUgraph_st> graph_owner = Own(graph, api_.graph_destroy);
  CUgraphNode previous = nullptr;
  std::string name = "replay";
  for (const GpuLaunch& launch : launches) {
    const LaunchParameters parameters(launch);
    const bool is_first = previous == nullptr;
    CUgraphNode node = nullptr;
    api_.Check(api_.graph_add_kernel(&node, graph, is_first ? nullptr : &previous, is_first ? 0 : 1,
                                     &parameters.node),
               "record " + parameters.kernel.info.symbol);
    if (is_first) name += " from " + parameters.kernel.info.symbol;
    previous = node;
  }
  CUgraphExec executable = nullptr;
  api_.Check(api_.graph_instantiate(&executable, graph, 0), "instantiate a graph");
  return [this, name, owner = Own(executable, api_.graph_executable_destroy)] {
    const TraceRange range(name.c_str());
    Submit([&](GpuStream stream) {
      api_.Check(api_.graph_launch(owner.get(), AsStream(stream)), "launch a graph");
    });
  };
}

void CudaGpu::StartUpload(GpuAddress to, const void* from, int64_t bytes, GpuStream stream) {
  api_.Check(api_.upload(to, from, bytes, AsStream(stream)), "copy to the device");
}

void CudaGpu::StartDownload(void* to, GpuAddress from, int64_t bytes, GpuStream stream) {
  api_.Check(api_.download(to, from, bytes, AsStream(stream)), "copy from the device");
}

void CudaGpu::StartCopy(GpuAddress to, GpuAddress from, int64_t bytes, GpuStream stream) {
  api_.Check(api_.copy(to, from, bytes, AsStream(stream)), "copy on the device");
}

GpuStream CudaGpu::NewStream() {
  CUstream stream = nullptr;
  api_.Check(api_.stream_create(&stream, CU_STREAM_NON_BLOCKING), "create a stream");
  return reinterpret_cast<GpuStream>(stream);
}

StreamedGpu::Event CudaGpu::NewEvent(bool is_timed) {
  CUevent event = nullptr;
  api_.Check(api_.event_create(&event, is_timed ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING),
             "create an event");
  return event;
}

void CudaGpu::DeleteEvent(Event event) noexcept { api_.event_destroy(AsEvent(event)); }

void CudaGpu::RecordEvent(Event event, GpuStream stream) {
  api_.Check(api_.event_record(AsEvent(event), AsStream(stream)), "record an event");
}

void CudaGpu::MakeStreamWait(GpuStream stream, Event event) {
  api_.Check(api_.stream_wait(AsStream(stream), AsEvent(event), 0), "order two streams");
}

float CudaGpu::Milliseconds(Event start, Event end) {
  float milliseconds = 0;
  api_.Check(api_.event_elapsed(&milliseconds, AsEvent(start), AsEvent(end)), "read its clock");
  return milliseconds;
}

void CudaGpu::WaitForEvent(Event event) {
  api_.Check(api_.event_synchronize(AsEvent(event)), "finish its work");
}

void CudaGpu::WaitForStream(GpuStream stream) {
  api_.Check(api_.stream_synchronize(AsStream(stream)), "finish its work");
}

void CudaGpu::WaitForDevice() { api_.Check(api_.context_synchronize(), "finish its work"); }

}  // namespace tvm::runtime
