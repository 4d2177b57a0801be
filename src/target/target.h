#pragma once

#include <dlpack/dlpack.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "runtime/gpu/limits.h"

namespace tvm::target {

/// The most narrow integers that one instruction multiplies and sums into each int32 lane, exactly.
enum class IntegerDot {
  kHalves,      ///< Two int16, as every x86-64 and Arm core does.
  kBytes,       ///< Four int8 by four int8: Arm's `sdot`.
  kMixedBytes,  ///< Four uint8 by four int8: VNNI.
};

/// What the cost formulas know about a CPU.
struct CpuFacts {
  int vector_bytes = 16;
  int vector_registers = 16;
  bool has_fused_multiply_add = false;
  /// Whether a factor can be one lane of a register, so that one load serves several broadcasts.
  bool multiplies_by_lane = false;
  IntegerDot integer_dot = IntegerDot::kHalves;
  int cache_line_bytes = 64;
  int64_t l1_bytes = 32 << 10;  ///< The data cache of one core.
  int64_t l2_bytes = 512 << 10;
  /// How many cores to make work for. The code is right on any number.
  int cores = 4;
};

/// What the compiler knows about a GPU.
struct GpuFacts {
  DLDeviceType device;
  std::string arch{};  ///< Such as "sm_90" or "gfx942". Empty for OpenCL and Vulkan.
  runtime::GpuLimits limits{};
  /// How many consecutive threads can shuffle values. It is 1 where the compiler cannot know.
  int subgroup_size = 1;
  /// Whether it has `mma.sync`, `ldmatrix` and `cp.async`.
  bool has_tensor_cores = false;
  /// Whether tensor cores may multiply float32, which they first round to TF32.
  bool allows_tf32 = false;
};

/// Plain data about the machine that will run the code.
struct Target {
  std::string kind;  ///< "llvm", "c", "cuda", "opencl", "vulkan" or "rocm".
  std::string triple;
  std::string cpu;  ///< What to tune for: LLVM's name of a CPU, or "native".
  /// The instruction-set features that the code may use, by LLVM's names. The loader checks them.
  std::vector<std::string> features;
  CpuFacts facts;
  /// Forbids restructuring contractions.
  bool strict_math = false;
  /// Set if kernels run on a GPU. The fields above then describe its host.
  std::optional<GpuFacts> gpu{};

  bool Has(std::string_view feature) const;
};

/// The machine that this process runs on.
Target Host();

}  // namespace tvm::target
