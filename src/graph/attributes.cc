#include "graph/attributes.h"

#include <algorithm>
#include <bit>

#include "support/hash.h"
#include "tir/equality.h"

namespace tvm::graph {
namespace {

template <typename T>
bool Equal(const T& a, const T& b) {
  return a == b;
}
// By their bits, so that NaN equals itself and the two zeros differ.
bool Equal(double a, double b) { return std::bit_cast<uint64_t>(a) == std::bit_cast<uint64_t>(b); }
bool Equal(const Exprs& a, const Exprs& b) { return tir::StructuralEqual(a, b); }
bool Equal(const tir::PrimFunc& a, const tir::PrimFunc& b) { return tir::StructuralEqual(a, b); }

uint64_t Hash(int64_t value) { return static_cast<uint64_t>(value); }
uint64_t Hash(double value) { return std::bit_cast<uint64_t>(value); }
uint64_t Hash(const std::string& text) { return HashBytes(text); }
uint64_t Hash(DataType dtype) { return HashBytes(dtype.ToString()); }
uint64_t Hash(const tir::Expr& expr) { return tir::StructuralHash(expr); }
uint64_t Hash(const tir::PrimFunc& func) { return tir::StructuralHash(func); }

template <typename T>
uint64_t Hash(const std::vector<T>& items) {
  uint64_t hash = items.size();
  for (const T& item : items) hash = HashCombine(hash, Hash(item));
  return hash;
}

bool EqualAttribute(const Attribute& a, const Attribute& b) {
  if (a.index() != b.index()) return false;
  return std::visit([&]<typename T>(const T& value) { return Equal(value, std::get<T>(b)); }, a);
}

}  // namespace

bool StructuralEqual(const Attributes& a, const Attributes& b) {
  return std::equal(a.entries.begin(), a.entries.end(), b.entries.begin(), b.entries.end(),
                    [](const auto& x, const auto& y) {
                      return x.first == y.first && EqualAttribute(x.second, y.second);
                    });
}

uint64_t StructuralHash(const Attributes& attributes) {
  uint64_t hash = 0;
  for (const auto& [name, attribute] : attributes.entries) {
    hash = HashCombine(hash, Hash(name));
    hash = HashCombine(hash, std::visit([](const auto& value) { return Hash(value); }, attribute));
  }
  return hash;
}

}  // namespace tvm::graph
