#pragma once

namespace tvm::target {

/// Whether this build has any GPU back end. If not, it leaves out lower/gpu and kernels/gpu, which
/// may then be called only under `if constexpr` on this. cmake/Libraries.cmake lists the sources
/// that are told.
inline constexpr bool kHasGpuBackEnd = TVM_HAS_GPU;

}  // namespace tvm::target
