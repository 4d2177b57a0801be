#pragma once

#include <cstdint>

namespace cuda_emulator {

/// Each starts from the environment variable CUDA_EMULATOR_<NAME>, if that is set.
struct Settings {
  int64_t devices = 1;
  int64_t arch = 80;
  int64_t memory_bytes = int64_t{8} << 30;
  int64_t seed = 0;          ///< For the order of blocks and threads.
  int64_t eager_copies = 0;  ///< Whether `cp.async` delivers when it starts, or else at the wait.
  int64_t real_nvrtc = 1;    ///< Whether NVRTC's stand-in also has the real one compile.
  int64_t count_traffic = 0;
};

/// Totals since the process began. Kernels count when they run, not when they are launched.
struct Counters {
  // These six advance only with `count_traffic`. device/traffic.h defines them.
  int64_t global_bytes_read = 0;
  int64_t global_bytes_written = 0;
  int64_t global_sectors = 0;
  int64_t excess_sectors = 0;
  int64_t shared_wavefronts = 0;
  int64_t bank_conflicts = 0;

  int64_t mma_multiply_adds = 0;
  int64_t scalar_multiply_adds = 0;  ///< Calls of `fmaf` and `fma`.

  int64_t launches = 0;  ///< Apart from those in graphs.
  int64_t graph_launches = 0;
  int64_t allocations = 0;
  int64_t frees = 0;
  int64_t uploaded_bytes = 0;
  int64_t synchronizations = 0;  ///< Of a context, a stream or an event.
};

extern Settings settings;
extern Counters counters;

}  // namespace cuda_emulator
