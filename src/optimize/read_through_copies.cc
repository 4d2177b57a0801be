#include "optimize/read_through_copies.h"

#include <algorithm>

#include "kernels/cpu/templates.h"
#include "kernels/parts.h"
#include "optimize/merge_steps.h"
#include "support/interrupt.h"
#include "tir/op.h"

namespace tvm::optimize {

using graph::Value;
using kernels::Computation;

namespace {

/// Whether each element of the step's output is one of its only input, at an index that no data
/// decides. A plain slice does better still, as a part of that input.
bool OnlyMoves(const Step& step) {
  if (!step.computation || step.view_offset.defined() || step.node.inputs.size() != 1 ||
      step.node.inputs[0].is_constant())
    return false;
  const Computation& computation = *step.computation;
  const tir::Expr& value = computation.result().value;
  return computation.stages.size() == 1 && value.As<tir::Load>() != nullptr &&
         kernels::LoadsOf(value).size() == 1 && StoresInPlace(computation) &&
         !kernels::SliceOrigin(computation);
}

/// Whether the first stage reads input number `input`.
bool ReadsFirst(const Computation& computation, size_t input) {
  return std::ranges::any_of(kernels::LoadsOf(computation.stages.front().value),
                             [&](const tir::Load* load) {
                               return load->buffer.same_as(computation.inputs[input].buffer);
                             });
}

/// `reader` with the input of `copy` in the place of its input number `input`, which is the output.
Step ReadThrough(const Step& copy, Step reader, size_t input) {
  Computation& computation = *reader.computation;
  const tir::Buffer copied = computation.inputs[input].buffer;
  for (te::Stage& stage : computation.stages) {
    arith::Analyzer analyzer;
    kernels::BindAxes(analyzer, kernels::AllAxes(stage));
    stage.value =
        tir::RewriteExprs(te::ExpandPadding(stage.value, analyzer), [&](const tir::Expr& expr) {
          const auto* load = expr.As<tir::Load>();
          return load != nullptr && load->buffer.same_as(copied)
                     ? te::ValueAt(copy.computation->result(), load->indices)
                     : expr;
        });
  }
  computation.inputs[input] = copy.computation->inputs[0];
  reader.node.inputs[input] = copy.node.inputs[0];
  if (!copy.is_relayout) {
    reader.name = copy.name + "_" + reader.name;
    reader.node.sources.insert(reader.node.sources.begin(), copy.node.sources.begin(),
                               copy.node.sources.end());
  }
  return reader;
}

}  // namespace

std::vector<Step> ReadThroughCopies(std::vector<Step> steps, const std::vector<Value>& results,
                                    const target::Target& target) {
  ir::IdentityMap<Value, int> readers = CountReaders(steps, results);
  ir::IdentityMap<Value, size_t> copies;
  std::vector<bool> is_merged(steps.size());
  for (size_t i = 0; i < steps.size(); ++i) {
    CheckInterrupt();
    Step& step = steps[i];
    if (!step.computation) continue;
    if (OnlyMoves(step) && readers[step.node.outputs[0]] == 1) copies[step.node.outputs[0]] = i;
    if (!step.computation->stages.front().reducer) continue;
    for (size_t input = 0; input < step.node.inputs.size(); ++input) {
      const auto copy = copies.find(step.node.inputs[input]);
      if (copy == copies.end() || !ReadsFirst(*step.computation, input)) continue;
      Step merged = ReadThrough(steps[copy->second], step, input);
      if (!kernels::cpu::UsesWinograd(OverStorage(merged), target)) continue;
      is_merged[copy->second] = true;
      step = std::move(merged);
    }
  }
  return Without(std::move(steps), is_merged);
}

}  // namespace tvm::optimize
