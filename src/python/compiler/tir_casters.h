#pragma once

#include <pybind11/pybind11.h>

#include <optional>
#include <variant>

#include "tir/stmt.h"

// Lets a bound function take and return the loop IR's nodes. In Python each is an instance of a
// class of tvm.tir that holds a `Node`, and an undefined one is None.

namespace tvm::python {

struct Node {
  std::variant<tir::Expr, tir::Stmt, tir::Buffer, tir::IterVar> value;
};

pybind11::object WrapNode(Node node);
/// Null if `object` is not a node.
const Node* UnwrapNode(pybind11::handle object);

template <typename T, typename Stored = T>
struct NodeCaster {
  PYBIND11_TYPE_CASTER(T, pybind11::detail::const_name("Node"));

  bool load(pybind11::handle source, bool /*convert*/) {
    const Node* node = UnwrapNode(source);
    const Stored* stored = node != nullptr ? std::get_if<Stored>(&node->value) : nullptr;
    if (stored == nullptr) return false;
    if constexpr (std::is_same_v<T, tir::Var>) {
      value = tir::Var::From(*stored);
    } else {
      value = *stored;
    }
    return value.defined();
  }

  static pybind11::handle cast(const Stored& node, pybind11::return_value_policy,
                               pybind11::handle) {
    return (node.defined() ? WrapNode({node}) : pybind11::none()).release();
  }
};

}  // namespace tvm::python

namespace pybind11::detail {

template <>
struct type_caster<tvm::tir::Expr> : tvm::python::NodeCaster<tvm::tir::Expr> {};
template <>
struct type_caster<tvm::tir::Var> : tvm::python::NodeCaster<tvm::tir::Var, tvm::tir::Expr> {};
template <>
struct type_caster<tvm::tir::Stmt> : tvm::python::NodeCaster<tvm::tir::Stmt> {};
template <>
struct type_caster<tvm::tir::Buffer> : tvm::python::NodeCaster<tvm::tir::Buffer> {};

}  // namespace pybind11::detail
