#pragma once

#include <pybind11/pybind11.h>

#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "graph/attributes.h"
#include "tir/op.h"

// Sizes as the bindings of the graph IR pass them: an int, or an object for a symbolic one.

namespace tvm::python {

/// A size that is only known at run time. Arithmetic on it simplifies, and may give a plain int.
struct SymbolicSize {
  tir::Expr expr;
};
using Size = std::variant<int64_t, SymbolicSize>;
using Sizes = std::vector<Size>;

inline tir::Expr ToExpr(const Size& size) {
  const auto* symbolic = std::get_if<SymbolicSize>(&size);
  return symbolic != nullptr ? symbolic->expr : tir::Expr(std::get<int64_t>(size));
}

inline Size ToSize(const tir::Expr& expr) {
  if (const std::optional<int64_t> number = tir::AsInt(expr)) return *number;
  return SymbolicSize{expr};
}

inline graph::Exprs ToExprs(const Sizes& sizes) {
  graph::Exprs exprs;
  for (const Size& size : sizes) exprs.push_back(ToExpr(size));
  return exprs;
}

inline Sizes ToSizes(const graph::Exprs& exprs) {
  Sizes sizes;
  for (const tir::Expr& expr : exprs) sizes.push_back(ToSize(expr));
  return sizes;
}

/// `SymbolicSize`, and its conversions from and to the loop IR's expressions.
void BindSizes(pybind11::module_& module);
/// What a finished graph is made of.
void BindGraphContents(pybind11::module_& module);

}  // namespace tvm::python
