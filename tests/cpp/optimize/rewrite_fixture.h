#pragma once

#include <gtest/gtest.h>

#include <string>
#include <string_view>
#include <vector>

#include "graph/builder.h"

namespace tvm::optimize {

using graph::Exprs;
using graph::Ints;
using graph::Value;

/// Writes a graph in few words, to see what the rewrites make of its structure.
/// tests/python/optimize checks the numbers against ONNX Runtime.
class GraphSketch {
 public:
  Value Input(Exprs shape, DataType dtype = DataType::Float(32));
  /// A float32 constant of distinct positive numbers.
  static Value Weight(const Ints& shape);
  static Value Number(double value, DataType dtype = DataType::Float(32));

  Value Emit(std::string_view op, std::vector<Value> inputs, graph::Attributes attributes = {});
  Value Add(const Value& a, const Value& b) { return Emit("add", {a, b}); }
  Value Multiply(const Value& a, const Value& b) { return Emit("multiply", {a, b}); }
  Value Divide(const Value& a, const Value& b) { return Emit("divide", {a, b}); }
  Value Matmul(const Value& a, const Value& b) { return Emit("matmul", {a, b}); }
  Value Reshape(const Value& x, const Exprs& shape);
  Value Transpose(const Value& x, const Ints& axes);

  /// The graph so far with these results, simplified and verified. The sketch stays usable.
  graph::Function Simplified(std::vector<Value> results) const;
  /// The operators of that graph, as `Operators` lists them.
  std::string SimplifiedOperators(std::vector<Value> results) const;

  graph::Builder builder;
  bool strict_math = false;
};

/// The names of the region's operators in order, with spaces between them, leaving out checks.
std::string Operators(const graph::Region& region);

class RewriteTest : public testing::Test, public GraphSketch {};

}  // namespace tvm::optimize
