// The stand-in for NVRTC. It forwards to the real one, and adds the source to what that makes.

#include <cuda.h>
#include <dlfcn.h>
#include <nvrtc.h>

#include <cstdio>
#include <cstdlib>
#include <span>
#include <string>
#include <string_view>

#include "cuda_emulator/compiler/image.h"
#include "cuda_emulator/settings.h"

struct _nvrtcProgram {
  nvrtcProgram real = nullptr;
  cuda_emulator::Program program{};
  std::string cubin{};
  std::string ptx{};
};

namespace {

/// The real library's function of the same name and type.
template <typename Function>
Function* Real(Function* /*own*/, const char* name) {
  static void* const library = dlopen(REAL_NVRTC_PATH, RTLD_NOW | RTLD_LOCAL);
  void* address = library != nullptr ? dlsym(library, name) : nullptr;
  if (address == nullptr) {
    std::fprintf(stderr, "%s has no %s.\n", REAL_NVRTC_PATH, name);
    std::abort();
  }
  return reinterpret_cast<Function*>(address);
}

int RequestedArch(std::span<const char* const> options) {
  for (std::string_view option : options) {
    if (option.starts_with("-arch=") || option.starts_with("--gpu-architecture=")) {
      return std::atoi(option.data() + option.rfind('_') + 1);
    }
  }
  constexpr int kDefaultArch = 75;
  return kDefaultArch;
}

std::string Fetch(nvrtcProgram real, auto* get_size, auto* get) {
  size_t size = 0;
  get_size(real, &size);
  std::string bytes(size, '\0');
  if (size > 0) get(real, bytes.data());
  return bytes;
}

nvrtcResult GiveSize(const std::string& bytes, size_t* size) {
  *size = bytes.size();
  return NVRTC_SUCCESS;
}

nvrtcResult Give(const std::string& bytes, char* to) {
  bytes.copy(to, bytes.size());
  return NVRTC_SUCCESS;
}

}  // namespace

const char* nvrtcGetErrorString(nvrtcResult result) {
  return Real(nvrtcGetErrorString, __func__)(result);
}

nvrtcResult nvrtcCreateProgram(nvrtcProgram* handle, const char* source, const char* name,
                               int header_count, const char* const* headers,
                               const char* const* header_names) {
  nvrtcProgram real = nullptr;
  const nvrtcResult result =
      Real(nvrtcCreateProgram, __func__)(&real, source, name, header_count, headers, header_names);
  if (result == NVRTC_SUCCESS) *handle = new _nvrtcProgram{real, {.source = source}};
  return result;
}

nvrtcResult nvrtcDestroyProgram(nvrtcProgram* handle) {
  const nvrtcResult result = Real(nvrtcDestroyProgram, __func__)(&(*handle)->real);
  delete *handle;
  *handle = nullptr;
  return result;
}

#if CUDA_VERSION >= 12080
nvrtcResult nvrtcSetFlowCallback(nvrtcProgram handle, int (*callback)(void*, void*),
                                 void* payload) {
  return Real(nvrtcSetFlowCallback, __func__)(handle->real, callback, payload);
}
#endif

nvrtcResult nvrtcCompileProgram(nvrtcProgram handle, int count, const char* const* options) {
  std::string cubin, ptx;
  if (cuda_emulator::settings.real_nvrtc) {
    const nvrtcResult result = Real(nvrtcCompileProgram, __func__)(handle->real, count, options);
    if (result != NVRTC_SUCCESS) return result;
    cubin = Fetch(handle->real, Real(nvrtcGetCUBINSize, "nvrtcGetCUBINSize"),
                  Real(nvrtcGetCUBIN, "nvrtcGetCUBIN"));
    ptx = Fetch(handle->real, Real(nvrtcGetPTXSize, "nvrtcGetPTXSize"),
                Real(nvrtcGetPTX, "nvrtcGetPTX"));
  }
  handle->program.arch = RequestedArch({options, static_cast<size_t>(count)});
  handle->cubin = cuda_emulator::CubinWith(handle->program, cubin);
  handle->ptx = cuda_emulator::PtxWith(handle->program, ptx);
  return NVRTC_SUCCESS;
}

nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram handle, size_t* size) {
  return Real(nvrtcGetProgramLogSize, __func__)(handle->real, size);
}

nvrtcResult nvrtcGetProgramLog(nvrtcProgram handle, char* log) {
  return Real(nvrtcGetProgramLog, __func__)(handle->real, log);
}

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram handle, size_t* size) {
  return GiveSize(handle->cubin, size);
}

nvrtcResult nvrtcGetCUBIN(nvrtcProgram handle, char* cubin) { return Give(handle->cubin, cubin); }

nvrtcResult nvrtcGetPTXSize(nvrtcProgram handle, size_t* size) {
  return GiveSize(handle->ptx, size);
}

nvrtcResult nvrtcGetPTX(nvrtcProgram handle, char* ptx) { return Give(handle->ptx, ptx); }
