#include "support/error.h"
#include "tir/interpreter/evaluator.h"

namespace tvm::tir::interpreter {
namespace {

void RequireInScope(const Array& array, const Buffer& buffer) {
  if (array.buffer == nullptr) throw InternalError(buffer->name, " is not in scope");
}

}  // namespace

std::optional<int64_t> Evaluator::Locate(const Array& array, std::span<Slot* const> indices,
                                         size_t lane) {
  int64_t position = 0;
  for (size_t axis = 0; axis < indices.size(); ++axis) {
    const int64_t extent = indices.size() == 1 ? array.count : array.shape[axis];
    const int64_t index = Lane(indices[axis], lane).integer();
    if (index < 0 || index >= extent) return std::nullopt;
    position = position * extent + index;
  }
  return position;
}

Error Evaluator::OutOfBounds(const Array& array, std::span<Slot* const> indices, size_t lane) {
  std::vector<int64_t> values;
  for (const Slot* index : indices) values.push_back(Lane(index, lane).integer());
  return InternalError(array.buffer->name, ListText(values), " is out of bounds of ",
                       ListText(array.shape));
}

void Evaluator::Gather(Slot& load, const Slot* fill, Slot& result) {
  const Load& node = *load.expr.As<Load>();
  RequireInScope(*load.array, node.buffer);
  RunOperands(load);
  const std::span<Slot* const> indices(load.operands.data(), node.indices.size());
  const Slot* mask = node.mask.defined() ? load.operands.back() : nullptr;
  for (size_t i = 0; i < result.lanes.size(); ++i) {
    if (!IsActive(load, i)) continue;
    if (mask != nullptr && mask->lanes[i].integer() == 0) {
      result.lanes[i] = Scalar();
    } else if (const std::optional<int64_t> position = Locate(*load.array, indices, i)) {
      result.lanes[i] = memory_.Read(*load.array, *position);
    } else if (fill != nullptr) {
      result.lanes[i] = fill->lanes[i];
    } else {
      throw OutOfBounds(*load.array, indices, i);
    }
  }
}

void Evaluator::ComputeAddress(Slot& slot) {
  Slot& load = *slot.operands[0];
  const Load& node = *load.expr.As<Load>();
  RequireInScope(*load.array, node.buffer);
  RunOperands(load);
  uint64_t position = 0;
  for (size_t axis = 0; axis < node.indices.size(); ++axis) {
    if (axis > 0) position *= load.array->shape[axis];
    position += load.operands[axis]->lanes[0].integer();
  }
  const uint64_t address =
      std::bit_cast<uint64_t>(load.array->data) + position * node.dtype.bytes();
  slot.lanes[0] = Scalar::Integer(static_cast<int64_t>(address));
}

void Evaluator::Execute(const Store& store) {
  const Array& array = ArrayOf(store.buffer);
  RequireInScope(array, store.buffer);
  const std::span<const Scalar> value = Evaluate(store.value);
  store_indices_.clear();
  for (const Expr& index : store.indices) Run(*store_indices_.emplace_back(&SlotOf(index)));
  const std::vector<Scalar>* mask = store.mask.defined() ? &Run(SlotOf(store.mask)) : nullptr;
  for (size_t i = 0; i < value.size(); ++i) {
    if (mask != nullptr && (*mask)[i].integer() == 0) continue;
    const std::optional<int64_t> position = Locate(array, store_indices_, i);
    if (!position) throw OutOfBounds(array, store_indices_, i);
    memory_.Write(array, *position, value[i]);
  }
}

}  // namespace tvm::tir::interpreter
