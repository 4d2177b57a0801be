#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "codegen/codegen.h"

namespace tvm::evaluate {

/// Functions to be called with slots, of which structurally equal ones are compiled once.
class KernelSet {
 public:
  /// The function's position in `entries`. `name` only makes its symbol readable.
  uint32_t Add(const tir::PrimFunc& func, const std::string& name);

  const std::vector<codegen::Entry>& entries() const { return entries_; }

 private:
  std::vector<codegen::Entry> entries_;
  std::unordered_multimap<uint64_t, uint32_t> by_hash_;
};

}  // namespace tvm::evaluate
