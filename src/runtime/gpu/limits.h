#pragma once

#include <array>
#include <cstdint>

namespace tvm::runtime {

/// Every tensor that a kernel is given starts at a multiple of this many bytes: the widest access
/// that one thread can make.
inline constexpr int64_t kGpuTensorAlignment = 16;

/// What a GPU allows. A target states what its code may need, and a driver what its device has. The
/// defaults are what every supported OpenCL and Vulkan device has.
struct GpuLimits {
  int64_t threads_per_block = 256;
  std::array<int64_t, 3> threads = {256, 256, 64};
  std::array<int64_t, 3> blocks = {65535, 65535, 65535};
  int64_t shared_bytes = 32 << 10;  ///< For one block.
  int64_t buffer_bytes = int64_t{1} << 30;
  int64_t arguments = 63;  ///< For one kernel.
  /// How many multiprocessors to make work for. The code is right on any number.
  int64_t compute_units = 16;
};

}  // namespace tvm::runtime
