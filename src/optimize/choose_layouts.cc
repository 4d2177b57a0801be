#include "optimize/choose_layouts.h"

#include <algorithm>

#include "kernels/layout_preference.h"
#include "kernels/storage.h"
#include "tir/op.h"

namespace tvm::optimize {

using graph::Layout;
using graph::Value;
using kernels::InputPreference;

namespace {

/// The order with `innermost` last and the others as they are, or none if that moves no element.
std::vector<int> OrderWith(std::optional<int> innermost, const graph::Exprs& shape) {
  auto is_unit = [](const tir::Expr& extent) { return tir::IsInt(extent, 1); };
  if (!innermost || is_unit(shape[*innermost]) ||
      std::all_of(shape.begin() + *innermost + 1, shape.end(), is_unit))
    return {};
  std::vector<int> order;
  for (int dim = 0; dim < std::ssize(shape); ++dim) {
    if (dim != *innermost) order.push_back(dim);
  }
  order.push_back(*innermost);
  return order;
}

/// Adds one reader's preference to those of the others. The borders nest, and one order wins.
void Merge(InputPreference& all, const InputPreference& one) {
  if (one.innermost &&
      (!all.innermost || (one.order_is_worth_a_copy && !all.order_is_worth_a_copy))) {
    all.innermost = one.innermost;
    all.order_is_worth_a_copy = one.order_is_worth_a_copy;
  }
  kernels::WidenBorder(all.border, one.border);
}

bool Satisfies(const Value& value, const InputPreference& preference) {
  const Layout& layout = value->type.layout;
  return kernels::CoversBorder(layout, preference.border) &&
         (!preference.order_is_worth_a_copy || !preference.innermost ||
          layout.order == OrderWith(preference.innermost, value.shape()));
}

Value WithLayout(const Value& value, Layout border, std::optional<int> innermost) {
  border.order = OrderWith(innermost, value.shape());
  return graph::ValueNode{value->name, {value.dtype(), value.shape(), border}};
}

class LayoutChooser {
 public:
  LayoutChooser(const std::vector<Step>& steps, const std::vector<Value>& results)
      : dense_(results.begin(), results.end()) {
    for (const Step& step : steps) {
      if (!step.computation) {
        preferences_.emplace_back();
        dense_.insert(step.node.inputs.begin(), step.node.inputs.end());
        continue;
      }
      preferences_.push_back(kernels::PreferredLayouts(*step.computation));
      for (size_t i = 0; i < step.node.inputs.size(); ++i)
        Merge(wanted_[step.node.inputs[i]], preferences_.back().inputs[i]);
    }
  }

  std::vector<Step> Run(std::vector<Step> steps) {
    for (size_t i = 0; i < steps.size(); ++i) {
      Step& step = steps[i];
      if (step.computation) {
        for (size_t input = 0; input < step.node.inputs.size(); ++input)
          ChooseInput(step, input, preferences_[i].inputs[input]);
        ChooseOutput(step, preferences_[i].output_innermost);
      }
      steps_.push_back(std::move(step));
    }
    return std::move(steps_);
  }

 private:
  void ChooseInput(Step& step, size_t index, const InputPreference& preference) {
    Value& input = step.node.inputs[index];
    std::vector<Value>& versions = versions_.try_emplace(input, std::vector{input}).first->second;
    auto fitting = std::find_if(versions.begin(), versions.end(), [&](const Value& version) {
      return Satisfies(version, preference);
    });
    if (fitting != versions.end()) {
      input = *fitting;
      return;
    }
    input = WithLayout(input, wanted_[input].border, preference.innermost);
    steps_.push_back(CopyStep(versions.front(), input, "relayout", step.node.sources));
    steps_.back().is_relayout = true;
    versions.push_back(input);
  }

  void ChooseOutput(Step& step, std::optional<int> innermost) {
    Value& output = step.node.outputs[0];
    const InputPreference& wanted = wanted_[output];
    bool stays_dense = dense_.count(output) != 0;
    if (step.view_offset.defined()) {
      if (step.node.inputs[0]->type.layout == Layout{} &&
          (stays_dense || Satisfies(output, wanted)))
        return;
      step.view_offset = {};
    }
    if (stays_dense) return;
    if (!innermost)
      innermost = wanted.order_is_worth_a_copy ? wanted.innermost : InheritedInnermost(step);
    Value stored = WithLayout(output, wanted.border, innermost ? innermost : wanted.innermost);
    versions_[output] = {stored};
    output = stored;
  }

  /// A kernel with no preference keeps the order of the first input that has one of its own.
  static std::optional<int> InheritedInnermost(const Step& step) {
    for (size_t i = 0; i < step.node.inputs.size(); ++i) {
      const std::vector<int>& order = step.node.inputs[i]->type.layout.order;
      if (!order.empty())
        return kernels::OutputDimensionAlong(*step.computation, static_cast<int>(i), order.back());
    }
    return std::nullopt;
  }

  std::vector<kernels::LayoutPreference> preferences_;
  ir::IdentitySet<Value> dense_;
  ir::IdentityMap<Value, InputPreference> wanted_;
  /// For each tensor of the graph, how its producer stores it and then its copies.
  ir::IdentityMap<Value, std::vector<Value>> versions_;
  std::vector<Step> steps_;
};

}  // namespace

std::vector<Step> ChooseLayouts(std::vector<Step> steps, const std::vector<Value>& results) {
  LayoutChooser chooser(steps, results);
  return chooser.Run(std::move(steps));
}

}  // namespace tvm::optimize
