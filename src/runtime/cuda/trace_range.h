#pragma once

#ifdef TVM_USE_NVTX
#include <nvtx3/nvToolsExt.h>
#endif

namespace tvm::runtime {

/// Names, in a profiler's trace, what this thread gives the GPU while it lives. It does nothing
/// unless the build has USE_NVTX.
class TraceRange {
 public:
#ifdef TVM_USE_NVTX
  explicit TraceRange(const char* name) { nvtxRangePushA(name); }
  ~TraceRange() { nvtxRangePop(); }
#else
  explicit TraceRange(const char* /*name*/) {}
#endif
  TraceRange(const TraceRange&) = delete;
  TraceRange& operator=(const TraceRange&) = delete;
};

}  // namespace tvm::runtime
