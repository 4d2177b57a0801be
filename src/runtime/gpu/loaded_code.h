#pragma once

#include <memory>
#include <string>
#include <vector>

#include "runtime/gpu/context.h"

namespace tvm::runtime {

/// A library's kernels, ready to run on one GPU. It never changes, so any thread may use it.
class LoadedCode {
 public:
  /// Throws if the GPU cannot run the code, which must outlive this. `subject` names the library.
  LoadedCode(GpuContext& context, const DeviceCode& code, const std::string& subject);
  ~LoadedCode();
  LoadedCode(const LoadedCode&) = delete;
  LoadedCode& operator=(const LoadedCode&) = delete;

  GpuContext& context() const { return context_; }
  const DeviceCode& code() const { return code_; }
  const GpuKernel* kernel(size_t index) const { return (*kernels_)[index].get(); }

 private:
  using Kernels = std::vector<std::unique_ptr<GpuKernel>>;

  GpuContext& context_;
  const DeviceCode& code_;
  std::shared_ptr<const Kernels> kernels_;
};

}  // namespace tvm::runtime
