#pragma once

#include <type_traits>

#include "tir/stmt.h"

// What generic code must know beyond a node's field list. A field of type `Var` binds its variable,
// while an `Expr` that is a variable uses it.

namespace tvm::tir {

/// Whether a node's `Buffer` field declares that buffer, rather than using it.
template <typename Node>
inline constexpr bool kDeclaresBuffer =
    std::is_same_v<Node, Allocate> || std::is_same_v<Node, View>;

/// True for a constant or a variable.
inline bool IsLeaf(const Expr& expr) {
  return expr.As<Variable>() != nullptr || expr.As<IntImm>() != nullptr ||
         expr.As<FloatImm>() != nullptr || expr.As<StringImm>() != nullptr;
}

/// Whether a walk should remember `expr`, lest it take exponential time over a graph.
inline bool MayRecur(const Expr& expr) { return expr.shared() && !IsLeaf(expr); }

}  // namespace tvm::tir
