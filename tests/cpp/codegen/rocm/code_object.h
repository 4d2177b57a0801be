#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

namespace tvm::codegen {

/// A MessagePack value, as far as AMDGPU metadata has them.
struct Metadata {
  uint64_t number = 0;
  std::string text;
  std::vector<Metadata> items;
  std::vector<std::string> keys;  ///< Of a map, one for each item.

  const Metadata& operator[](const std::string& key) const;
};

/// What ROCm's loader reads from a code object, by LLVM's "User Guide for AMDGPU Backend".
struct CodeObject {
  explicit CodeObject(const std::string& elf);

  int version;
  Metadata metadata;
  /// Whether each dynamic symbol is defined.
  std::map<std::string, bool> symbols;
};

}  // namespace tvm::codegen
