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

/// Gives a loop's own dimensions the sizes that a trip has made. A carried one may change, and a
/// stacked one is fixed by the first trip.
void UpdateDimensions(Assembler& code, const graph::Node& loop,
                      const std::vector<NewDimension>& dimensions, Slot trips) {
  Frame& frame = code.frame();
  const auto carried = static_cast<size_t>(loop.attributes.Get<int64_t>("carried"));
  // In two rounds, because one may become what another was.
  std::vector<Slot> sizes;
  for (const auto& [output, axis, symbol, slot] : dimensions) {
    const bool is_stacked = output >= carried;
    const tir::Expr& size =
        loop.regions[0].results[1 + output].shape()[axis - (is_stacked ? 1 : 0)];
    frame.Check(size <= symbol->max, MessagePrefix(loop) + "a size of {} is too large", {size});
    if (is_stacked) {
      frame.Check(
          tir::Equal(frame.Read(trips), 0) || tir::Equal(frame.Read(slot), size),
          MessagePrefix(loop) + "a stacked value must keep its shape, but a size of {} becomes {}",
          {frame.Read(slot), size});
    }
    sizes.push_back(frame.NewSlot());
    code.Set(sizes.back(), size);
  }
  for (size_t i = 0; i < dimensions.size(); ++i) code.Set(dimensions[i].slot, frame.Read(sizes[i]));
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

void EmitIf(Assembler& code, const graph::Node& node, const std::vector<RegionArgument>& inputs,
            const std::vector<BufferId>& outputs) {
  Frame& frame = code.frame();
  const std::vector<NewDimension> dimensions = NewDimensions(frame, node);
  const std::vector<RegionArgument> captured(inputs.begin() + 1, inputs.end());
  const auto emit_branch = [&](const graph::Region& branch) {
    EmitRegion(code, branch, captured, outputs);
    for (const NewDimension& dimension : dimensions) {
      code.Set(dimension.slot, branch.results[dimension.output].shape()[dimension.axis]);
    }
  };

  const Slot condition = frame.NewSlot();
  code.Load(Opcode::kLoadFlag, condition, inputs[0].address);
  const uint32_t skip_then = code.JumpUnlessLess(frame.SlotOf(0), condition);
  emit_branch(node.regions[0]);
  const uint32_t skip_else = code.Jump();
  code.SetTarget(skip_then, code.Label());
  emit_branch(node.regions[1]);
  code.SetTarget(skip_else, code.Label());
  for (const NewDimension& dimension : dimensions) frame.Bind(dimension.symbol, dimension.slot);
}

void EmitLoop(Assembler& code, const graph::Node& node, const std::vector<RegionArgument>& inputs,
              const std::vector<BufferId>& outputs) {
  Frame& frame = code.frame();
  const graph::Region& body = node.regions[0];
  const auto carried = static_cast<size_t>(node.attributes.Get<int64_t>("carried"));
  const Slot zero = frame.SlotOf(0);
  const Slot limit = frame.NewSlot();
  const Slot proceed = frame.NewSlot();
  const Slot trips = frame.NewSlot();
  code.Load(Opcode::kLoadInteger, limit, inputs[0].address);
  code.Load(Opcode::kLoadFlag, proceed, inputs[1].address);
  code.Set(trips, 0);
  std::vector<NewDimension> dimensions;
  for (const NewDimension& dimension : NewDimensions(frame, node)) {
    const auto& [output, axis, symbol, slot] = dimension;
    const bool counts_trips = output >= carried && axis == 0;
    frame.Bind(symbol, counts_trips ? trips : slot);
    if (counts_trips) continue;
    code.Set(slot, output < carried ? node.inputs[2 + output].shape()[axis] : 0);
    dimensions.push_back(dimension);
  }

  // The outputs' buffers hold the carried values and the stacks from one trip to the next.
  const BufferId trip_number = code.Allocate(kIntegerBytes);
  std::vector<RegionArgument> arguments{
      {{trip_number}}, {code.AddressOfConstant(graph::ScalarConstant(DataType::Bool(), 1))}};
  std::vector<BufferId> results{code.NewBuffer()};
  for (size_t i = 0; i < carried; ++i) {
    const auto& [address, is_owned, is_state] = inputs[2 + i];
    const tir::Expr bytes = ByteSize(node.inputs[2 + i]->type);
    code.Emit(Opcode::kMove,
              {outputs[i], is_owned ? address.buffer : code.CopyToNewBlock(address, bytes)});
    arguments.push_back({{outputs[i]}, true});
    results.push_back(outputs[i]);
  }
  for (size_t i = 2 + carried; i < inputs.size(); ++i) arguments.push_back({inputs[i].address});
  for (size_t i = carried; i < outputs.size(); ++i) {
    code.Emit(Opcode::kAllocate, {outputs[i], zero});
    results.push_back(code.NewBuffer());
  }

  const uint32_t top = code.Label();
  const uint32_t exits[] = {code.JumpUnlessLess(trips, limit), code.JumpUnlessLess(zero, proceed)};
  code.Emit(Opcode::kStoreInteger, {trip_number, zero, trips});
  EmitRegion(code, body, arguments, results);
  code.Load(Opcode::kLoadFlag, proceed, {results[0]});
  for (size_t i = carried; i < outputs.size(); ++i) {
    const Slot bytes = frame.SlotOf(ByteSize(body.results[1 + i]->type));
    code.Emit(Opcode::kAppend, {outputs[i], trips, results[1 + i], zero, bytes});
    code.Free(results[1 + i]);
  }
  UpdateDimensions(code, node, dimensions, trips);
  code.Emit(Opcode::kAdd, {trips, trips, frame.SlotOf(1)});
  code.SetTarget(code.Jump(), top);

  for (const uint32_t exit : exits) code.SetTarget(exit, code.Label());
}

}  // namespace tvm::plan
