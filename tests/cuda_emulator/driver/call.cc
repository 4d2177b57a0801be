#include "cuda_emulator/driver/call.h"

#include <unistd.h>

#include <atomic>
#include <mutex>

#include "cuda_emulator/device/global_memory.h"

namespace cuda_emulator {
namespace {

struct Result {
  CUresult code;
  const char* name;
  const char* text;
};

constexpr Result kResults[] = {
    {CUDA_SUCCESS, "CUDA_SUCCESS", "no error"},
    {CUDA_ERROR_INVALID_VALUE, "CUDA_ERROR_INVALID_VALUE", "invalid argument"},
    {CUDA_ERROR_OUT_OF_MEMORY, "CUDA_ERROR_OUT_OF_MEMORY", "out of memory"},
    {CUDA_ERROR_NOT_INITIALIZED, "CUDA_ERROR_NOT_INITIALIZED", "initialization error"},
    {CUDA_ERROR_NO_DEVICE, "CUDA_ERROR_NO_DEVICE", "no CUDA-capable device is detected"},
    {CUDA_ERROR_INVALID_DEVICE, "CUDA_ERROR_INVALID_DEVICE", "invalid device ordinal"},
    {CUDA_ERROR_INVALID_IMAGE, "CUDA_ERROR_INVALID_IMAGE", "device kernel image is invalid"},
    {CUDA_ERROR_INVALID_CONTEXT, "CUDA_ERROR_INVALID_CONTEXT", "invalid device context"},
    {CUDA_ERROR_NO_BINARY_FOR_GPU, "CUDA_ERROR_NO_BINARY_FOR_GPU", "no kernel image is available"},
    {CUDA_ERROR_INVALID_PTX, "CUDA_ERROR_INVALID_PTX", "a PTX JIT compilation failed"},
    {CUDA_ERROR_INVALID_SOURCE, "CUDA_ERROR_INVALID_SOURCE", "device kernel source is invalid"},
    {CUDA_ERROR_INVALID_HANDLE, "CUDA_ERROR_INVALID_HANDLE", "invalid resource handle"},
    {CUDA_ERROR_NOT_FOUND, "CUDA_ERROR_NOT_FOUND", "named symbol not found"},
    {CUDA_ERROR_NOT_READY, "CUDA_ERROR_NOT_READY", "device not ready"},
    {CUDA_ERROR_ILLEGAL_ADDRESS, "CUDA_ERROR_ILLEGAL_ADDRESS", "illegal memory access"},
    {CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES, "CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES",
     "too many resources requested for launch"},
    {CUDA_ERROR_ILLEGAL_INSTRUCTION, "CUDA_ERROR_ILLEGAL_INSTRUCTION", "illegal instruction"},
    {CUDA_ERROR_MISALIGNED_ADDRESS, "CUDA_ERROR_MISALIGNED_ADDRESS", "misaligned address"},
    {CUDA_ERROR_INVALID_ADDRESS_SPACE, "CUDA_ERROR_INVALID_ADDRESS_SPACE", "wrong address space"},
    {CUDA_ERROR_LAUNCH_FAILED, "CUDA_ERROR_LAUNCH_FAILED", "unspecified launch failure"},
    {CUDA_ERROR_NOT_SUPPORTED, "CUDA_ERROR_NOT_SUPPORTED", "operation not supported"},
    {CUDA_ERROR_UNKNOWN, "CUDA_ERROR_UNKNOWN", "unknown error"},
};

const Result* FindResult(CUresult code) {
  for (const Result& result : kResults) {
    if (result.code == code) return &result;
  }
  return nullptr;
}

std::mutex mutex;
std::atomic<pid_t> initialized_process = 0;

// An array has no destructor, so it can be used while the thread ends.
thread_local CUresult last_code = CUDA_SUCCESS;
thread_local char last_text[4096];

CUresult Remember(const Failure& failure) {
  const std::string text = Join(FindResult(failure.code)->text, ": ", failure.message);
  last_text[text.copy(last_text, sizeof(last_text) - 1)] = '\0';
  return last_code = failure.code;
}

}  // namespace

CUresult CallBeforeInit(const std::function<void()>& body) {
  if (initialized_process != 0 && initialized_process != getpid()) {
    return Remember({CUDA_ERROR_NOT_INITIALIZED, "the process was forked after cuInit"});
  }
  const std::lock_guard lock(mutex);
  CUresult result = CUDA_SUCCESS;
  try {
    body();
  } catch (const Failure& failure) {
    result = Remember(failure);
  } catch (const std::exception& error) {
    result = Remember({CUDA_ERROR_UNKNOWN, error.what()});
  }
  global_memory.Close();
  return result;
}

CUresult Call(const std::function<void()>& body) {
  if (initialized_process == 0) return Remember({CUDA_ERROR_NOT_INITIALIZED, "call cuInit first"});
  return CallBeforeInit(body);
}

void MarkInitialized() { initialized_process = getpid(); }

}  // namespace cuda_emulator

using namespace cuda_emulator;

CUresult cuGetErrorName(CUresult code, const char** name) {
  const Result* result = FindResult(code);
  *name = result != nullptr ? result->name : nullptr;
  return result != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

/// For the thread's latest failure, it adds the details.
CUresult cuGetErrorString(CUresult code, const char** text) {
  const Result* result = FindResult(code);
  *text = result != nullptr ? result->text : nullptr;
  if (code == last_code && code != CUDA_SUCCESS) *text = last_text;
  return result != nullptr ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}
