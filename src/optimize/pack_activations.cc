#include "optimize/pack_activations.h"

#include "kernels/cpu/templates.h"
#include "kernels/parts.h"
#include "support/interrupt.h"
#include "tir/op.h"

namespace tvm::optimize {

using graph::Value;

namespace {

/// An input of a step.
struct Read {
  const Step* step;
  int input;
};

/// Whether the step is a kernel whose tensors will share their storage with no other.
bool OwnsItsTensors(const Step& step) {
  return step.computation && !step.view_offset.defined() && step.pieces.empty() &&
         !kernels::SliceOrigin(*step.computation);
}

/// Whether `indices` of `value` run along its rows by a plain axis.
bool RunsAlongRows(const graph::Exprs& indices, const Value& value) {
  const std::vector<int>& order = value->type.layout.order;
  return (order.empty() ? indices.back() : indices[order.back()]).As<tir::Variable>() != nullptr;
}

/// Whether only the last stage reads the input, and along its rows.
bool ReadsInEpilogue(const Read& read) {
  const kernels::Computation& computation = *read.step->computation;
  for (const te::Stage& stage : computation.stages) {
    for (const tir::Load* load : kernels::LoadsOf(stage.value)) {
      if (computation.InputIndex(load->buffer) == read.input &&
          (&stage != &computation.result() ||
           !RunsAlongRows(load->indices, read.step->node.inputs[read.input])))
        return false;
    }
  }
  return true;
}

/// The tiles on which all readers of `value` agree.
std::optional<graph::Tiles> ChooseTiles(const Value& value, const std::vector<Read>& reads,
                                        const target::Target& target) {
  const graph::TensorType& type = value->type;
  const std::optional<int64_t> row_length =
      type.rank() < 2 ? std::nullopt : tir::AsInt(type.RowLength());
  if (!row_length || !type.layout.border_before.empty()) return std::nullopt;
  std::optional<graph::Tiles> chosen;
  for (const Read& read : reads) {
    if (!OwnsItsTensors(*read.step)) return std::nullopt;
    if (ReadsInEpilogue(read)) continue;
    const std::optional<graph::Tiles> tiles =
        kernels::cpu::PreferredTiles(OverStorage(*read.step), read.input, *row_length, target);
    if (!tiles || (chosen && chosen != tiles)) return std::nullopt;
    chosen = tiles;
  }
  return chosen;
}

}  // namespace

std::vector<Step> PackActivations(std::vector<Step> steps, const std::vector<Value>& results,
                                  const target::Target& target) {
  ir::IdentityMap<Value, std::vector<Read>> reads;
  for (const Step& step : steps) {
    for (int input = 0; input < std::ssize(step.node.inputs); ++input)
      reads[step.node.inputs[input]].push_back({&step, input});
  }
  for (const Value& result : results) reads.erase(result);

  ir::IdentityMap<Value, Value> packed;
  for (const Step& step : steps) {
    CheckInterrupt();
    if (!OwnsItsTensors(step) || step.is_relayout) continue;
    const Value& output = step.node.outputs[0];
    if (const std::optional<graph::Tiles> tiles = ChooseTiles(output, reads[output], target)) {
      graph::TensorType type = output->type;
      type.layout.tiles = *tiles;
      packed[output] = graph::ValueNode{output->name, type};
    }
  }
  for (Step& step : steps) {
    for (std::vector<Value>* values : {&step.node.inputs, &step.node.outputs}) {
      for (Value& value : *values)
        if (packed.contains(value)) value = packed.at(value);
    }
  }
  return steps;
}

}  // namespace tvm::optimize
