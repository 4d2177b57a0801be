#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "codegen/codegen.h"
#include "ir/identity_map.h"

namespace tvm::evaluate {

/// Functions to be called with slots, of which structurally equal ones are compiled once.
class KernelSet {
 public:
  /// The function's position in `entries`. `name` only makes its symbol readable.
  uint32_t Add(const tir::PrimFunc& func, const std::string& name);

  const std::vector<codegen::Entry>& entries() const { return entries_; }

 private:
  uint32_t AddByStructure(const tir::PrimFunc& func, const std::string& name);

  std::vector<codegen::Entry> entries_;
  ir::IdentityMap<tir::PrimFunc, uint32_t> by_identity_;
  std::unordered_multimap<uint64_t, uint32_t> by_hash_;
};

}  // namespace tvm::evaluate
