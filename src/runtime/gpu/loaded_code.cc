#include "runtime/gpu/loaded_code.h"

#include <algorithm>
#include <utility>

#include "runtime/device_api.h"
#include "support/error.h"

namespace tvm::runtime {
namespace {

void CheckLimits(const KernelInfo& kernel, const GpuLimits& limits) {
  const auto expect = [&](int64_t needed, int64_t allowed, const char* what) {
    if (needed <= allowed) return;
    throw DeviceError("its kernel ", kernel.symbol, " needs ", needed, " ", what,
                      ", and the device allows ", allowed, ". Compile it for this device.");
  };
  const auto [x, y, z] = kernel.threads;
  expect(x * y * z, limits.threads_per_block, "threads in a block");
  expect(x, limits.threads[0], "threads along x");
  expect(y, limits.threads[1], "threads along y");
  expect(z, limits.threads[2], "threads along z");
  expect(kernel.shared_bytes, limits.shared_bytes, "bytes of shared memory");
  expect(std::ssize(kernel.is_address), limits.arguments, "arguments");
}

void CheckCanRun(const DeviceCode& code, const GpuInfo& info) {
  for (const std::string& feature : code.features) {
    if (std::find(info.features.begin(), info.features.end(), feature) == info.features.end()) {
      throw DeviceError("it needs ", feature, ", which the device lacks.");
    }
  }
  for (const KernelInfo& kernel : code.kernels) CheckLimits(kernel, info.limits);
}

}  // namespace

LoadedCode::LoadedCode(GpuContext& context, const DeviceCode& code, const std::string& subject)
    : context_(context), code_(code) {
  context.LimitRetired();
  Gpu& gpu = context.gpu();
  try {
    CheckCanRun(code, gpu.info());
    kernels_ = std::make_shared<const Kernels>(gpu.Load(code));
  } catch (const Error& error) {
    throw Error(error.kind(), Text(subject, " cannot run on ", DeviceName(context.device()), " (",
                                   gpu.info().name, "): ", error.what()));
  }
}

LoadedCode::~LoadedCode() { context_.Retire(std::move(kernels_)); }

}  // namespace tvm::runtime
