#pragma once

#include <cstddef>
#include <optional>
#include <utility>
#include <vector>

#include "graph/builder.h"

namespace tvm::ops {

/// A call of any function of the loop IR, whose buffers are the inputs and then the outputs.
struct PrimFuncCall {
  tir::PrimFunc func;
  /// The caller has checked their types against the buffers'.
  std::vector<graph::Value> inputs;
  /// For each scalar parameter, and each variable in the shape of a buffer.
  std::vector<std::pair<tir::Var, tir::Expr>> values;
  /// An input that the function changes. Its new value is then the first result.
  std::optional<size_t> updated_input{};
  /// Whether it runs each time, and in its turn, even if nothing reads its results.
  bool has_effect = false;
};

/// A function that is a plain definition becomes its stages, which fuse and get the default
/// kernels. Any other becomes one node, which runs just as it is written.
std::vector<graph::Value> EmitPrimFuncCall(graph::Builder& builder, const PrimFuncCall& call);

/// That node's operator, for the table.
std::vector<graph::Operator> PrimFuncOperators();

}  // namespace tvm::ops
