#pragma once

#include "cuda_emulator/kernel/interface.h"

// From the CUDA programming guide's technical specifications for each compute capability.

namespace cuda_emulator {

inline constexpr int kMostThreadsPerBlock = 1024;
inline constexpr Index3 kLargestBlock{1024, 1024, 64};
inline constexpr Index3 kLargestGrid{0x7fffffff, 65535, 65535};

/// For one block, once its kernel has opted in.
constexpr int MostSharedBytes(long arch) {
  if (arch == 75) return 64 << 10;
  if (arch == 80 || arch == 87) return 163 << 10;
  if (arch == 90 || arch / 10 == 10 || arch / 10 == 11) return 227 << 10;
  return 99 << 10;
}

}  // namespace cuda_emulator
