#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace tvm::target {

/// What the cost formulas know about a CPU.
struct CpuFacts {
  int vector_bytes = 16;
  int vector_registers = 16;
  bool has_fused_multiply_add = false;
  int cache_line_bytes = 64;
  int64_t l1_bytes = 32 << 10;  ///< The data cache of one core.
  int64_t l2_bytes = 512 << 10;
  /// How many cores to make work for. The code is right on any number.
  int cores = 4;
};

/// Plain data about the machine that will run the code.
struct Target {
  std::string kind;  ///< "llvm" or "c".
  std::string triple;
  std::string cpu;  ///< What to tune for: LLVM's name of a CPU, or "native".
  /// The instruction-set features that the code may use, by LLVM's names. The loader checks them.
  std::vector<std::string> features;
  CpuFacts facts;
  /// Forbids restructuring contractions.
  bool strict_math = false;

  bool Has(std::string_view feature) const;
};

/// The machine that this process runs on.
Target Host();

}  // namespace tvm::target
