#include "runtime/model/signature.h"

#include "runtime/device_api.h"
#include "support/error.h"

namespace tvm::runtime {
namespace {

bool ShapeFits(const HostFunction& function, const TensorInfo& input, const ShapeTuple& shape) {
  if (shape.size() != input.shape.size()) return false;
  for (size_t axis = 0; axis < shape.size(); ++axis) {
    const auto& [slot, symbol] = input.shape[axis];
    if (symbol.empty() && shape[axis] != function.slots[slot]) return false;
  }
  return true;
}

}  // namespace

void CheckInputCount(const HostFunction& function, size_t count) {
  const size_t expected = function.inputs.size();
  if (count == expected) return;
  throw InvalidInput(function.name, " takes ", expected, expected == 1 ? " input (" : " inputs (",
                     NamesText(function.inputs), "), but was given ", count);
}

void CheckInput(const HostFunction& function, const TensorInfo& input, const Value& value,
                Device device) {
  const auto mismatch = [&](const std::string& wanted, const std::string& found) {
    return InvalidInput("input \"", input.name, "\" must ", wanted, ", but ", found);
  };
  if (!value.Is<NDArray>()) throw mismatch("be a tensor", Text("is ", value.Describe()));
  const auto& tensor = value.As<NDArray>();
  if (!CanServe(tensor->device, device)) {
    throw mismatch("be on " + PlacesThatServe(device), "is on " + DeviceName(tensor->device));
  }
  if (tensor.DataType() != input.dtype) {
    throw mismatch("have dtype " + input.dtype.ToString(), "has " + tensor.DataType().ToString());
  }
  if (!ShapeFits(function, input, tensor.Shape())) {
    throw mismatch("have shape " + ShapeText(function, input), "has " + ListText(tensor.Shape()));
  }
}

Array DescribeTensors(const HostFunction& function, const std::vector<TensorInfo>& tensors) {
  Array descriptions;
  for (const TensorInfo& tensor : tensors) {
    Array shape;
    for (const auto& [slot, symbol] : tensor.shape) {
      shape.push_back(symbol.empty() ? Value(function.slots[slot]) : Value(symbol));
    }
    descriptions.emplace_back(Array{tensor.name, tensor.dtype.ToString(), Value(std::move(shape))});
  }
  return descriptions;
}

std::string ShapeText(const HostFunction& function, const TensorInfo& tensor) {
  std::vector<std::string> dimensions;
  for (const auto& [slot, symbol] : tensor.shape) {
    dimensions.push_back(symbol.empty() ? std::to_string(function.slots[slot]) : symbol);
  }
  return ListText(dimensions);
}

std::string NamesText(const std::vector<TensorInfo>& tensors) {
  std::vector<std::string> names;
  names.reserve(tensors.size());
  for (const TensorInfo& tensor : tensors) names.push_back('"' + tensor.name + '"');
  return Join(names);
}

}  // namespace tvm::runtime
