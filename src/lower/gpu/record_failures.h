#pragma once

#include <vector>

#include "runtime/gpu/device_code.h"
#include "tir/function.h"

namespace tvm::lower {

/// How a kernel reports that it failed.
struct FailureReport {
  std::vector<runtime::KernelFailure> failures;
  /// The kernel's last two parameters, if it has failures.
  tir::Buffer record;
  tir::Var tag;
};

/// Replaces each `Assert` and `kCheckedIndex` by code that notes the thread's first failure, which
/// it writes to the failure record as it ends. A thread cannot simply return, as others may wait
/// for it. So it skips what follows a false assertion, and goes on with a bad index clamped, or
/// without touching the tensor if no index is good. The kernel has no blocks.
tir::PrimFunc RecordFailures(const tir::PrimFunc& kernel, FailureReport& report);

}  // namespace tvm::lower
