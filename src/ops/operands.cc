#include "ops/operands.h"

namespace tvm::ops {

int AxisOf(const Operands& operands, const Tensor& tensor) {
  const int64_t axis = operands.attributes.Get<int64_t>("axis");
  if (axis < 0 || axis >= RankOf(tensor))
    throw InvalidInput("the shape ", ListText(tensor->shape), " has no axis ", axis);
  return static_cast<int>(axis);
}

bool Flag(const Operands& operands, const std::string& name) {
  return operands.attributes.GetOr<int64_t>(name, 0) != 0;
}

void ExpectFloating(const Tensor& tensor) {
  if (!tensor->dtype.is_floating())
    throw InvalidInput("it takes floating-point numbers, but got ", tensor->dtype);
}

void ExpectSameDtype(const Tensor& a, const Tensor& b) {
  if (a->dtype != b->dtype)
    throw InvalidInput("the inputs must have one dtype, but are ", a->dtype, " and ", b->dtype);
}

void ExpectRankAtLeast(const Tensor& tensor, int rank) {
  if (RankOf(tensor) < rank) {
    throw InvalidInput("it needs an input of rank ", rank, " or more, but got the shape ",
                       ListText(tensor->shape));
  }
}

void ExpectLength(const std::string& name, size_t length, size_t expected) {
  if (length != expected)
    throw InvalidInput(name, " must have ", expected, " entries, but has ", length);
}

void RequireOfShapes(Operands& operands, const Expr& condition, std::string message,
                     const std::vector<Shape>& shapes) {
  if (tir::IsInt(condition, 1)) return;
  Exprs values;
  size_t position = 0;
  for (const Shape& shape : shapes) {
    position = message.find("[]", position) + 1;
    message.insert(position, Join(std::vector<std::string>(shape.size(), "{}")));
    values.insert(values.end(), shape.begin(), shape.end());
  }
  operands.Require(condition, message, values);
}

Expr OnlyElement(Operands& operands, const Tensor& tensor, const std::string& role) {
  RequireOfShapes(operands, tir::Equal(tir::Product(tensor->shape), 1),
                  role + " must be one number, but has the shape []", {tensor->shape});
  return tensor(Indices(RankOf(tensor), 0));
}

Expr Widened(const Expr& value) {
  const bool is_narrow = value.dtype().is_floating() && value.dtype().bits() < 32;
  return is_narrow ? tir::CastTo(DataType::Float(32), value) : value;
}

Tensor Narrowed(Operands& operands, const Tensor& tensor, DataType dtype) {
  if (tensor->dtype == dtype) return tensor;
  return operands.Compute("narrowed", tensor->shape,
                          [&](const Indices& i) { return tir::CastTo(dtype, tensor(i)); });
}

Indices WithoutAxis(Indices indices, int axis) {
  indices.erase(indices.begin() + axis);
  return indices;
}

Indices WithAxis(Indices indices, int axis, Expr index) {
  indices.insert(indices.begin() + axis, std::move(index));
  return indices;
}

Indices Replaced(Indices indices, int axis, Expr index) {
  indices[axis] = std::move(index);
  return indices;
}

Indices Part(const Indices& indices, int begin, int end) {
  return {indices.begin() + begin, indices.begin() + end};
}

Indices Joined(Indices first, const Indices& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

}  // namespace tvm::ops
