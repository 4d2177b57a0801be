#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "graph/graph.h"

namespace tvm::graph {

/// `data` is dense, and is not copied.
Value MakeConstant(std::string name, TensorType type, std::shared_ptr<const std::byte> data);
/// Takes over the bytes.
Value MakeConstant(std::string name, TensorType type, std::vector<std::byte> bytes);
/// The constant that stands for the one output of `node`, whose inputs are all constants.
Value MakeRecipe(Node node);

Value ScalarConstant(DataType dtype, double value);
/// The value of a constant that has data and exactly one element.
std::optional<double> ScalarValue(const Value& value);

/// Whether a tensor of this type is one whose `elements` are tracked.
bool HasTrackedElements(const TensorType& type);

}  // namespace tvm::graph
