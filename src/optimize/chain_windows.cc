#include "optimize/chain_windows.h"

#include <algorithm>

#include "kernels/contraction.h"
#include "kernels/cpu/templates.h"
#include "optimize/merge_steps.h"
#include "support/interrupt.h"
#include "tir/op.h"

namespace tvm::optimize {

using graph::Value;
using kernels::Computation;

namespace {

/// Whether the step is one reduction with an epilogue.
bool ReducesOnce(const Step& step) {
  return step.computation && step.computation->stages.size() == 2;
}

bool SlidesWindow(const Step& step) {
  const te::Stage& stage = step.computation->stages.front();
  std::vector<const tir::Load*> loads = kernels::LoadsOf(stage.value);
  return std::any_of(loads.begin(), loads.end(),
                     [&](const tir::Load* load) { return kernels::SlidesWindow(*load, stage); });
}

/// One step with the stages of both, in which `reader` finds its input number `input` as a stage.
Step Chain(Step producer, const Step& reader, int input) {
  Computation& both = *producer.computation;
  const Computation& second = *reader.computation;
  const tir::Buffer stored = second.inputs[input].buffer;
  const tir::Buffer computed = both.result().output;
  for (te::Stage stage : second.stages) {
    stage.value = tir::RewriteExprs(stage.value, [&](const tir::Expr& expr) {
      const auto* load = expr.As<tir::Load>();
      return load != nullptr && load->buffer.same_as(stored) ? computed(load->indices) : expr;
    });
    both.stages.push_back(stage);
  }
  for (int i = 0; i < std::ssize(second.inputs); ++i) {
    if (i == input) continue;
    both.inputs.push_back(second.inputs[i]);
    producer.node.inputs.push_back(reader.node.inputs[i]);
  }
  both.output = second.output;
  both.output_indices = second.output_indices;
  Step chain = reader;
  chain.computation = both;
  chain.name = producer.name + "_" + reader.name;
  chain.node.inputs = producer.node.inputs;
  chain.node.sources.insert(chain.node.sources.begin(), producer.node.sources.begin(),
                            producer.node.sources.end());
  return chain;
}

}  // namespace

std::vector<Step> ChainWindows(std::vector<Step> steps, const std::vector<Value>& results,
                               const target::Target& target) {
  ir::IdentityMap<Value, int> readers = CountReaders(steps, results);
  ir::IdentityMap<Value, size_t> producers;
  std::vector<double> saved_cycles(steps.size());
  std::vector<bool> is_merged(steps.size());
  for (size_t i = 0; i < steps.size(); ++i) {
    CheckInterrupt();
    Step& step = steps[i];
    if (!ReducesOnce(step)) continue;
    for (int input = 0; input < std::ssize(step.node.inputs); ++input) {
      auto found = producers.find(step.node.inputs[input]);
      if (found == producers.end()) continue;
      const size_t producer = found->second;
      // A chain starts with a window, and what it is then may take one more link.
      if (ReducesOnce(steps[producer]) != SlidesWindow(step)) continue;
      Step chain = Chain(steps[producer], step, input);
      const double saved = kernels::cpu::CyclesSavedByChain(OverStorage(chain), target);
      if (saved <= saved_cycles[producer]) continue;
      saved_cycles[i] = saved;
      is_merged[producer] = true;
      step = std::move(chain);
      break;
    }
    const Value& output = step.node.outputs[0];
    if (readers[output] == 1 && StoresInPlace(*step.computation)) producers[output] = i;
  }
  return Without(std::move(steps), is_merged);
}

}  // namespace tvm::optimize
