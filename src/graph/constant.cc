#include "graph/constant.h"

#include <algorithm>
#include <cstring>

#include "runtime/narrow_type.h"
#include "support/checked.h"
#include "tir/builder.h"
#include "tir/interpreter.h"
#include "tir/op.h"

namespace tvm::graph {
namespace {

/// Enough for the pads of any real tensor, and for the sizes of a long split.
constexpr int64_t kMaxTrackedElements = 64;

template <typename T>
T Read(const std::byte* address) {
  T value;
  std::memcpy(&value, address, sizeof(T));
  return value;
}

int64_t ReadInteger(DataType dtype, const std::byte* address) {
  if (dtype.is_bool()) return Read<uint8_t>(address) != 0;
  switch (dtype.bits()) {
    case 8:
      return dtype.is_int() ? int64_t{Read<int8_t>(address)} : int64_t{Read<uint8_t>(address)};
    case 16:
      return dtype.is_int() ? int64_t{Read<int16_t>(address)} : int64_t{Read<uint16_t>(address)};
    case 32:
      return dtype.is_int() ? int64_t{Read<int32_t>(address)} : int64_t{Read<uint32_t>(address)};
    default:
      return Read<int64_t>(address);
  }
}

/// Converts one number by the rules of the loop IR, whose interpreter knows every format.
void Convert(DataType from, const void* source, DataType to, void* destination) {
  const tir::Buffer input("input", from, {});
  const tir::Buffer output("output", to, {});
  tir::Builder code;
  code.Store(output, {}, tir::CastTo(to, input({})));
  tir::Interpret(
      tir::PrimFuncNode{{input, output}, code.Finish()},
      {tir::ArrayArgument{const_cast<void*>(source), {}}, tir::ArrayArgument{destination, {}}});
}

/// Deletes a recipe and then those that only it kept, so that a long chain needs no deep stack.
void DeleteRecipe(const Node* recipe) {
  thread_local std::vector<const Node*>* outer_queue = nullptr;
  if (outer_queue != nullptr) return outer_queue->push_back(recipe);
  std::vector<const Node*> queue{recipe};
  outer_queue = &queue;
  while (!queue.empty()) {
    const Node* next = queue.back();
    queue.pop_back();
    delete next;
  }
  outer_queue = nullptr;
}

}  // namespace

bool HasTrackedElements(const TensorType& type) {
  return !type.dtype.is_floating() && !runtime::IsNarrow(type.dtype) && type.is_static() &&
         CheckedProduct(StaticShape(type.shape)) <= kMaxTrackedElements;
}

Value MakeConstant(std::string name, TensorType type, std::shared_ptr<const std::byte> data) {
  std::optional<Exprs> elements;
  if (HasTrackedElements(type)) {
    elements.emplace();
    const int64_t count = CheckedProduct(StaticShape(type.shape));
    for (int64_t i = 0; i < count; ++i) {
      const int64_t element = ReadInteger(type.dtype, data.get() + i * type.dtype.bytes());
      elements->push_back(tir::IntConst(type.dtype, element));
    }
  }
  return ValueNode{std::move(name), std::move(type), Constant{std::move(data), nullptr},
                   std::move(elements)};
}

Value MakeConstant(std::string name, TensorType type, std::vector<std::byte> bytes) {
  // Null data would mean a recipe, so even an empty tensor has an address.
  bytes.resize(std::max<size_t>(bytes.size(), 1));
  const auto owner = std::make_shared<const std::vector<std::byte>>(std::move(bytes));
  return MakeConstant(std::move(name), std::move(type),
                      std::shared_ptr<const std::byte>(owner, owner->data()));
}

Value MakeRecipe(Node node) {
  const Value output = node.outputs.at(0);
  return ValueNode{output->name, output->type,
                   Constant{nullptr, {new Node(std::move(node)), DeleteRecipe}}};
}

Value ScalarConstant(DataType dtype, double value) {
  std::vector<std::byte> bytes(dtype.bytes());
  if (!runtime::IsNarrow(dtype)) {
    Convert(DataType::Float(64), &value, dtype, bytes.data());
  } else if (value != 0) {
    throw Unsupported("the constant ", value, " cannot be made in ", dtype);
  }
  return MakeConstant("scalar", {dtype, {}}, std::move(bytes));
}

std::optional<double> ScalarValue(const Value& value) {
  if (!value.is_constant() || !value->constant->data) return std::nullopt;
  if (runtime::IsNarrow(value.dtype())) return std::nullopt;
  if (CheckedProduct(StaticShape(value.shape())) != 1) return std::nullopt;
  double result = 0;
  Convert(value.dtype(), value->constant->data.get(), DataType::Float(64), &result);
  return result;
}

}  // namespace tvm::graph
