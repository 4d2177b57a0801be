#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <variant>
#include <vector>

#include "support/error.h"
#include "tir/function.h"

namespace tvm::graph {

using Ints = std::vector<int64_t>;
using Exprs = std::vector<tir::Expr>;
/// A flag is an integer. Whatever may be symbolic is `Exprs`.
using Attribute = std::variant<int64_t, double, std::string, DataType, Ints, Exprs, tir::PrimFunc>;

/// The parameters of one use of an operator.
struct Attributes {
  std::map<std::string, Attribute> entries;

  Attributes() = default;
  Attributes(std::initializer_list<std::pair<const std::string, Attribute>> list) : entries(list) {}

  bool Has(const std::string& name) const { return entries.count(name) != 0; }

  template <typename T>
  const T& Get(const std::string& name) const {
    auto entry = entries.find(name);
    const T* value = entry == entries.end() ? nullptr : std::get_if<T>(&entry->second);
    if (value == nullptr)
      throw InvalidInput("the attribute ", name, " is missing or has the wrong type");
    return *value;
  }

  template <typename T>
  T GetOr(const std::string& name, T fallback) const {
    return Has(name) ? Get<T>(name) : fallback;
  }
};

bool StructuralEqual(const Attributes& a, const Attributes& b);
uint64_t StructuralHash(const Attributes& attributes);

}  // namespace tvm::graph
