#pragma once

#include "target/target.h"

namespace tvm::target {

/// Whether the target's code has instructions for `dot` on its widest vectors, if only a short
/// sequence of them. Otherwise a dot product is no faster than its multiplications in int32.
inline bool HasInstructionsFor(IntegerDot dot, const Target& target) {
  if (target.kind != "llvm") return false;
  if (dot == IntegerDot::kBytes) return target.facts.integer_dot == dot;
  const int bytes = target.facts.vector_bytes;
  return target.Has(bytes == 64 ? "avx512bw" : bytes == 32 ? "avx2" : "ssse3");
}

}  // namespace tvm::target
