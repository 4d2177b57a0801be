#include "plan/control_flow.h"

#include "graph/constant.h"
#include "plan/message.h"
#include "plan/region.h"
#include "plan/storage.h"
#include "tir/op.h"

namespace tvm::plan {
namespace {

constexpr int64_t kIntegerBytes = sizeof(int64_t);

/// A dimension of a node's output that the node itself binds.
struct NewDimension {
  size_t output;
  size_t axis;
  tir::Var symbol;
  Slot slot;
};

std::vector<NewDimension> NewDimensions(Frame& frame, const graph::Node& node) {
  std::vector<NewDimension> dimensions;
  for (size_t output = 0; output < node.outputs.size(); ++output) {
    const graph::Exprs& shape = node.outputs[output].shape();
    for (size_t axis = 0; axis < shape.size(); ++axis) {
      const tir::Var symbol = tir::Var::From(shape[axis]);
      if (symbol.defined() && !frame.IsBound(symbol)) {
        dimensions.push_back({output, axis, symbol, frame.NewSlot()});
      }
    }
  }
  return dimensions;
}

}  // namespace

void EmitBindSymbols(Assembler& code, const graph::Node& node, const Address& input) {
  const auto& symbols = node.attributes.Get<graph::Exprs>("symbols");
  std::vector<Slot> slots;
  for (int64_t i = 0; i < std::ssize(symbols); ++i) {
    slots.push_back(code.frame().NewSlot());
    code.Load(Opcode::kLoadInteger, slots.back(), {input.buffer, input.offset + i * kIntegerBytes});
  }
  code.EndStretch();
  for (size_t i = 0; i < symbols.size(); ++i) {
    code.frame().BindChecked(
        tir::Var::From(symbols[i]), slots[i],
        Text(MessagePrefix(node), "element ", i, " of ", QuotedName(node.inputs[0]->name)));
  }
}

void EmitIf(Assembler& code, const graph::Node& node, const std::vector<Address>& inputs,
            const std::vector<BufferId>& outputs) {
  Frame& frame = code.frame();
  const std::vector<NewDimension> dimensions = NewDimensions(frame, node);
  std::vector<RegionArgument> captured;
  for (size_t i = 1; i < inputs.size(); ++i) captured.push_back({inputs[i]});
  const auto emit_branch = [&](const graph::Region& branch) {
    EmitRegion(code, branch, captured, outputs);
    for (const NewDimension& dimension : dimensions) {
      code.Set(dimension.slot, branch.results[dimension.output].shape()[dimension.axis]);
    }
  };

  const Slot condition = frame.NewSlot();
  code.Load(Opcode::kLoadFlag, condition, inputs[0]);
  const uint32_t skip_then = code.JumpUnlessLess(frame.SlotOf(0), condition);
  emit_branch(node.regions[0]);
  const uint32_t skip_else = code.Jump();
  code.SetTarget(skip_then, code.Label());
  emit_branch(node.regions[1]);
  code.SetTarget(skip_else, code.Label());
  for (const NewDimension& dimension : dimensions) frame.Bind(dimension.symbol, dimension.slot);
}

void EmitLoop(Assembler& code, const graph::Node& node, const std::vector<Address>& inputs,
              const std::vector<BufferId>& outputs) {
  Frame& frame = code.frame();
  const graph::Region& body = node.regions[0];
  const auto carried = static_cast<size_t>(node.attributes.Get<int64_t>("carried"));
  const std::vector<NewDimension> stack_lengths = NewDimensions(frame, node);
  const Slot zero = frame.SlotOf(0);
  const Slot limit = frame.NewSlot();
  const Slot proceed = frame.NewSlot();
  const Slot trips = frame.NewSlot();
  code.Load(Opcode::kLoadInteger, limit, inputs[0]);
  code.Load(Opcode::kLoadFlag, proceed, inputs[1]);
  code.Set(trips, 0);

  // The outputs' buffers hold the carried values and the stacks from one trip to the next.
  const BufferId trip_number = code.Allocate(kIntegerBytes);
  std::vector<RegionArgument> arguments{
      {{trip_number}}, {code.AddressOfConstant(graph::ScalarConstant(DataType::Bool(), 1))}};
  std::vector<BufferId> results{code.NewBuffer()};
  for (size_t i = 0; i < carried; ++i) {
    const BufferId initial = code.CopyToNewBlock(inputs[2 + i], ByteSize(node.outputs[i]->type));
    code.Emit(Opcode::kMove, {outputs[i], initial});
    arguments.push_back({{outputs[i]}, true});
    results.push_back(outputs[i]);
  }
  for (size_t i = 2 + carried; i < inputs.size(); ++i) arguments.push_back({inputs[i]});
  std::vector<Slot> item_sizes(outputs.size());
  for (size_t i = carried; i < outputs.size(); ++i) {
    const graph::Exprs& shape = node.outputs[i].shape();
    item_sizes[i] =
        frame.SlotOf(ByteSize({node.outputs[i].dtype(), {shape.begin() + 1, shape.end()}}));
    code.Emit(Opcode::kAllocate, {outputs[i], zero});
    results.push_back(code.NewBuffer());
  }

  const uint32_t top = code.Label();
  const uint32_t exits[] = {code.JumpUnlessLess(trips, limit), code.JumpUnlessLess(zero, proceed)};
  code.Emit(Opcode::kStoreInteger, {trip_number, zero, trips});
  EmitRegion(code, body, arguments, results);
  code.Load(Opcode::kLoadFlag, proceed, {results[0]});
  for (size_t i = carried; i < outputs.size(); ++i) {
    code.Emit(Opcode::kAppend, {outputs[i], trips, results[1 + i], zero, item_sizes[i]});
    code.Free(results[1 + i]);
  }
  code.Emit(Opcode::kAdd, {trips, trips, frame.SlotOf(1)});
  code.SetTarget(code.Jump(), top);

  for (const uint32_t exit : exits) code.SetTarget(exit, code.Label());
  for (const NewDimension& length : stack_lengths) frame.Bind(length.symbol, trips);
}

}  // namespace tvm::plan
