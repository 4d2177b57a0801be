#include "cuda_emulator/driver/modules.h"

#include "cuda_emulator/compiler/host_module.h"
#include "cuda_emulator/device/block.h"
#include "cuda_emulator/device/shared_memory.h"
#include "cuda_emulator/driver/call.h"
#include "cuda_emulator/driver/limits.h"
#include "cuda_emulator/driver/queue.h"
#include "cuda_emulator/settings.h"

using namespace cuda_emulator;

struct CUmod_st {
  CUctx_st* context;
  HostModule code;
  std::map<std::string, CUfunction> functions{};
};

struct CUfunc_st {
  CUctx_st* context;
  std::string name;
  const KernelEntry* entry;
  std::optional<int> dynamic_shared_limit{};  ///< Set by opting in.
};

using Modules = Handles<CUmod_st>;
using Functions = Handles<CUfunc_st>;

namespace {

void RequireWithin(Index3 size, Index3 most, const char* subject) {
  Require(size.x - 1 < most.x && size.y - 1 < most.y && size.z - 1 < most.z,
          CUDA_ERROR_INVALID_VALUE, "a ", subject, " cannot be ", size.x, " by ", size.y, " by ",
          size.z);
}

}  // namespace

std::function<void()> cuda_emulator::PrepareLaunch(const CUDA_KERNEL_NODE_PARAMS& parameters) {
  const std::shared_ptr<CUfunc_st>& function = Functions::Find(parameters.func);
  Require(function->context == &CurrentContext(), CUDA_ERROR_INVALID_HANDLE,
          "it is another context's function");
  Require(parameters.extra == nullptr, CUDA_ERROR_NOT_SUPPORTED, "the emulator lacks `extra`");

  const Index3 blocks{parameters.gridDimX, parameters.gridDimY, parameters.gridDimZ};
  const Index3 threads{parameters.blockDimX, parameters.blockDimY, parameters.blockDimZ};
  RequireWithin(blocks, kLargestGrid, "grid");
  RequireWithin(threads, kLargestBlock, "block");
  const int most_threads = std::min(function->entry->most_threads, kMostThreadsPerBlock);
  Require(static_cast<int>(threads.x * threads.y * threads.z) <= most_threads,
          CUDA_ERROR_INVALID_VALUE, function->name, " may have at most ", most_threads, " threads");
  const int dynamic_limit = function->dynamic_shared_limit.value_or(kDefaultSharedBytes);
  Require(int64_t{parameters.sharedMemBytes} <= dynamic_limit, CUDA_ERROR_INVALID_VALUE,
          function->name, " may have at most ", dynamic_limit, " bytes of dynamic shared memory");

  Launch launch{function->name,
                function->entry,
                blocks,
                threads,
                static_cast<int>(parameters.sharedMemBytes),
                function->dynamic_shared_limit ? MostSharedBytes(settings.arch) : dynamic_limit};
  for (int i = 0; const int bytes = function->entry->parameter_bytes[i]; ++i) {
    Require(parameters.kernelParams != nullptr, CUDA_ERROR_INVALID_VALUE, "there are no arguments");
    launch.arguments.emplace_back(static_cast<const char*>(parameters.kernelParams[i]), bytes);
  }
  return [launch = std::move(launch), loaded = std::weak_ptr(function)] {
    Require(!loaded.expired(), CUDA_ERROR_LAUNCH_FAILED, launch.name,
            " was unloaded before it ran");
    RunKernel(launch);
  };
}

CUresult cuModuleLoadData(CUmodule* module, const void* image) {
  return Call([&] {
    CUctx_st& context = CurrentContext();
    const HostModule code(
        ReadImage(static_cast<const char*>(image), static_cast<int>(settings.arch)));
    *module = Modules::Add(std::make_shared<CUmod_st>(CUmod_st{&context, code}));
  });
}

CUresult cuModuleUnload(CUmodule module) {
  return Call([&] {
    CurrentContext();
    for (const auto& entry : Modules::Find(module)->functions) Functions::Remove(entry.second);
    Modules::Remove(module);
  });
}

CUresult cuModuleGetFunction(CUfunction* result, CUmodule handle, const char* name) {
  return Call([&] {
    CUmod_st& module = *Modules::Find(handle);
    const KernelEntry* entry = module.code.Find(name);
    Require(entry != nullptr, CUDA_ERROR_NOT_FOUND, name);
    CUfunction& function = module.functions[name];
    if (function == nullptr) {
      function =
          Functions::Add(std::make_shared<CUfunc_st>(CUfunc_st{module.context, name, entry}));
    }
    *result = function;
  });
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  return Call([&] {
    Require(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES, CUDA_ERROR_NOT_SUPPORTED,
            "the emulator lacks attribute ", attribute);
    const int most = MostSharedBytes(settings.arch);
    Require(value >= 0 && value <= most, CUDA_ERROR_INVALID_VALUE, "a block may have at most ",
            most, " bytes of shared memory");
    Functions::Find(function)->dynamic_shared_limit = value;
  });
}

CUresult cuLaunchKernel(CUfunction function, unsigned blocks_x, unsigned blocks_y,
                        unsigned blocks_z, unsigned threads_x, unsigned threads_y,
                        unsigned threads_z, unsigned shared_bytes, CUstream stream,
                        void** arguments, void** extra) {
  return Call([&] {
    FindStream(stream).Give(PrepareLaunch({function, blocks_x, blocks_y, blocks_z, threads_x,
                                           threads_y, threads_z, shared_bytes, arguments, extra}));
    ++counters.launches;
  });
}
