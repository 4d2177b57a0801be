#include "evaluate/kernel_set.h"

#include "support/text.h"
#include "tir/equality.h"

namespace tvm::evaluate {
namespace {

/// The start of a name, as a C identifier can hold it.
std::string SymbolSuffix(const std::string& name) {
  constexpr size_t kLongest = 48;
  std::string suffix = name.substr(0, kLongest);
  for (char& character : suffix) {
    const bool is_letter = (character | ' ') >= 'a' && (character | ' ') <= 'z';
    if (!is_letter && (character < '0' || character > '9')) character = '_';
  }
  return suffix;
}

}  // namespace

uint32_t KernelSet::Add(const tir::PrimFunc& func, const std::string& name) {
  if (const auto known = by_identity_.find(func); known != by_identity_.end()) return known->second;
  return by_identity_[func] = AddByStructure(func, name);
}

uint32_t KernelSet::AddByStructure(const tir::PrimFunc& func, const std::string& name) {
  const uint64_t hash = tir::StructuralHash(func);
  for (auto [entry, end] = by_hash_.equal_range(hash); entry != end; ++entry) {
    if (tir::StructuralEqual(entries_[entry->second].func, func)) return entry->second;
  }
  const auto index = static_cast<uint32_t>(entries_.size());
  entries_.push_back(
      {Text("tvm_", index, "_", SymbolSuffix(name)), func, codegen::Convention::kSlots});
  by_hash_.emplace(hash, index);
  return index;
}

}  // namespace tvm::evaluate
