#include "optimize/group.h"

#include <algorithm>
#include <map>
#include <utility>

#include "graph/constant.h"
#include "graph/operator.h"
#include "kernels/storage.h"
#include "tir/op.h"

namespace tvm::optimize {

using graph::Exprs;
using graph::Value;
using tir::Expr;

namespace {

bool ChecksIndices(const Formula& formula) {
  return std::any_of(formula.stages().begin(), formula.stages().end(), [](const te::Stage& stage) {
    return kernels::Calls(stage.value, tir::Intrinsic::kCheckedIndex);
  });
}

bool IsRead(const kernels::Computation& computation, const tir::Buffer& buffer) {
  for (const te::Stage& stage : computation.stages) {
    for (const tir::Load* load : kernels::LoadsOf(stage.value))
      if (load->buffer.same_as(buffer)) return true;
  }
  return false;
}

/// A constant of one element as an immediate operand, unless a member pads it.
std::optional<Expr> Immediate(const Value& value, const std::vector<const Formula*>& members) {
  std::optional<double> scalar = graph::ScalarValue(value);
  if (!scalar) return std::nullopt;
  for (const Formula* member : members) {
    for (const Formula::Read& read : member->ReadsOf(value)) {
      // An index that comes from data must still be checked.
      auto reads_data = [](const Expr& index) { return !kernels::LoadsOf(index).empty(); };
      if (read.is_padded ||
          std::any_of(read.load->indices.begin(), read.load->indices.end(), reads_data))
        return std::nullopt;
    }
  }
  if (value.dtype().is_floating()) return tir::Const(value.dtype(), *scalar);
  return value->elements ? std::optional(value->elements->front()) : std::nullopt;
}

class Composer {
 public:
  explicit Composer(const Group& group) : group_(group), members_(MembersOf(group)) {
    for (const Formula* formula : group.prologue) inlined_[formula->node().outputs[0]] = formula;
  }

  Step Compose() {
    const Formula* last = group_.main;
    for (te::Stage stage : last->stages()) {
      stage.value = Expand(*last, stage.value);
      computation_.stages.push_back(stage);
    }
    te::Stage& result = computation_.stages.back();
    computation_.output_indices.assign(result.axes.begin(), result.axes.end());
    for (const EpilogueStep& step : group_.epilogue) {
      current_[last->node().outputs[0]] = result.value;
      last = step.formula;
      result.value = Expand(*last, te::ValueAt(last->result(), step.indices));
      computation_.output_indices = step.indices;
    }
    const Value& output = last->node().outputs[0];
    result.output = {"result", output.dtype(), result.output->shape};
    computation_.output = {"output", output.dtype(), output.shape()};
    computation_ = kernels::Simplified(computation_);
    DropUnreadInputs();
    Step step{{nullptr, {}, inputs_, {output}}, computation_};
    Describe(step);
    return step;
  }

 private:
  Expr Expand(const Formula& formula, const Expr& expr) {
    return formula.WithInputs(
        expr, [&](const Value& value, const Exprs& indices) { return Read(value, indices); });
  }

  Expr Read(const Value& value, const Exprs& indices) {
    // Fusion has shown that an epilogue reads only the element in hand.
    if (auto element = current_.find(value); element != current_.end()) return element->second;
    if (auto producer = inlined_.find(value); producer != inlined_.end())
      return ElementOf(*producer->second, indices);
    if (std::optional<Expr> immediate = Immediate(value, members_)) return *immediate;
    auto [input, is_new] = buffers_.try_emplace(value, "input", value.dtype(), value.shape());
    if (is_new) {
      inputs_.push_back(value);
      computation_.inputs.push_back({input->second, value.is_constant()});
    }
    return input->second(indices);
  }

  /// A producer ignores the index of an axis that it broadcasts, or that has one element. If that
  /// index comes from data, its check must stay all the same.
  Expr ElementOf(const Formula& producer, Exprs indices) {
    tir::VarMap checked;
    std::map<size_t, tir::Var> stand_ins;
    for (size_t axis = 0; axis < indices.size(); ++axis) {
      if (!kernels::Calls(indices[axis], tir::Intrinsic::kCheckedIndex)) continue;
      stand_ins[axis] = tir::Var("checked");
      checked[stand_ins[axis]] = std::exchange(indices[axis], stand_ins[axis]);
    }
    Expr element = Expand(producer, te::ValueAt(producer.result(), indices));
    if (checked.empty()) return element;
    const Expr simplified = arith::Simplify(element);
    for (const auto& [axis, stand_in] : stand_ins) {
      if (tir::Uses(simplified, stand_in)) continue;
      const Expr in_range = indices[axis] < producer.result().output->shape[axis];
      element = tir::MakeSelect(in_range, element, tir::Const(element.dtype(), 0));
    }
    return tir::Substitute(element, checked);
  }

  /// Simplifying may have removed every read of an input, and a view has only the one that it
  /// shows.
  void DropUnreadInputs() {
    for (auto i = std::ssize(inputs_) - 1; i >= 0; --i) {
      if (IsRead(computation_, computation_.inputs[i].buffer)) continue;
      inputs_.erase(inputs_.begin() + i);
      computation_.inputs.erase(computation_.inputs.begin() + i);
    }
  }

  /// Names the step after its operators, and gathers their sources. Errors name the first few, so
  /// those that can fail come first, and then the main node's.
  void Describe(Step& step) const {
    std::vector<std::string> names;
    auto add = [](std::vector<std::string>& list, const std::string& item) {
      if (std::find(list.begin(), list.end(), item) == list.end()) list.push_back(item);
    };
    for (const Formula* member : members_) {
      if (!ChecksIndices(*member)) continue;
      for (const std::string& source : member->node().sources) add(step.node.sources, source);
    }
    for (const std::string& source : group_.main->node().sources) add(step.node.sources, source);
    for (const Formula* member : members_) {
      add(names, member->node().op->name);
      for (const std::string& source : member->node().sources) add(step.node.sources, source);
    }
    step.name = Join(names, "_");
  }

  const Group& group_;
  std::vector<const Formula*> members_;
  ir::IdentityMap<Value, const Formula*> inlined_;
  ir::IdentityMap<Value, Expr> current_;
  ir::IdentityMap<Value, tir::Buffer> buffers_;
  std::vector<Value> inputs_;
  kernels::Computation computation_;
};

Expr ViewOffset(const Group& group, const kernels::Computation& computation) {
  const te::Stage& stage = computation.result();
  const auto* load = stage.value.As<tir::Load>();
  if (!group.main->is_injective() || load == nullptr || kernels::LoadsOf(stage.value).size() != 1)
    return {};
  std::vector<const Formula*> members = MembersOf(group);
  if (std::all_of(members.begin(), members.end(),
                  [](const Formula* member) { return member->node().op->only_reshapes; }))
    return 0;
  arith::Analyzer analyzer;
  std::vector<te::Axis> axes = kernels::SpatialAxes(stage);
  kernels::BindAxes(analyzer, axes);
  Expr offset = analyzer.Simplify(tir::Flatten(load->indices, load->buffer->shape) -
                                  tir::Flatten(computation.output_indices, stage.output->shape));
  // Only a kernel's failure names its node.
  if (kernels::Calls(offset, tir::Intrinsic::kCheckedIndex)) return {};
  return kernels::AxesUsedBy(offset, axes).empty() ? offset : Expr();
}

}  // namespace

std::vector<const Formula*> MembersOf(const Group& group) {
  std::vector<const Formula*> members = group.prologue;
  members.push_back(group.main);
  for (const EpilogueStep& step : group.epilogue) members.push_back(step.formula);
  return members;
}

Step Compose(const Group& group) {
  Step step = Composer(group).Compose();
  step.view_offset = ViewOffset(group, *step.computation);
  return step;
}

kernels::Computation OverStorage(const Step& step) {
  std::vector<graph::Layout> layouts;
  for (const Value& input : step.node.inputs) layouts.push_back(input->type.layout);
  return kernels::ApplyLayouts(*step.computation, layouts, step.node.outputs[0]->type.layout);
}

Step CopyStep(const Value& from, const Value& to, const std::string& name,
              const std::vector<std::string>& sources) {
  te::DefinitionBuilder define;
  te::Tensor input = define.Placeholder("input", from.dtype(), from.shape());
  te::Stage stage = define.Finish({define.Compute("result", from.shape(), input)}).stages.front();
  kernels::Computation copy{{{input, from.is_constant()}},
                            {stage},
                            {"output", from.dtype(), from.shape()},
                            {stage.axes.begin(), stage.axes.end()}};
  return {{nullptr, {}, {from}, {to}, {}, sources}, kernels::Simplified(copy), name};
}

}  // namespace tvm::optimize
