#pragma once

#include <string>

#include "cuda_emulator/compiler/image.h"
#include "cuda_emulator/kernel/interface.h"

namespace cuda_emulator {

/// A program's kernels as code for the host, which stays loaded for good.
class HostModule {
 public:
  /// Compiles it, unless the cache on disk has it.
  explicit HostModule(const Program& program);

  /// Null if there is no such kernel.
  const KernelEntry* Find(const std::string& name) const;

 private:
  void* library_;
};

}  // namespace cuda_emulator
