#include "optimize/formula.h"

#include <algorithm>

#include "kernels/computation.h"
#include "tir/op.h"

namespace tvm::optimize {

using tir::Expr;

namespace {

/// Calls `visit` for each load in `expr`, once for every path to it.
void ForEachLoad(const Expr& expr, bool is_padded,
                 const std::function<void(const tir::Load&, bool is_padded)>& visit) {
  if (const auto* load = expr.As<tir::Load>()) visit(*load, is_padded);
  const auto* call = expr.As<tir::Call>();
  bool pads = call != nullptr && call->op == tir::Intrinsic::kLoadOr;
  tir::ForEachChild(expr, [&](const Expr& child) { ForEachLoad(child, pads, visit); });
}

int64_t TreeSize(const Expr& expr) {
  int64_t size = 1;
  tir::ForEachChild(expr, [&](const Expr& child) { size += TreeSize(child); });
  return size;
}

/// A stage is kept if several stages read it, or if it is a statistic (such as a row's scale) that
/// its reader would compute again for every element.
bool IsWorthInlining(const std::vector<te::Stage>& stages, size_t index) {
  const te::Stage& stage = stages[index];
  if (stage.reducer) return false;
  bool follows_reduction =
      std::any_of(stages.begin(), stages.begin() + static_cast<std::ptrdiff_t>(index),
                  [](const te::Stage& earlier) { return earlier.reducer.has_value(); });
  bool any_reduces = std::any_of(stages.begin(), stages.end(),
                                 [](const te::Stage& other) { return other.reducer.has_value(); });
  int readers = 0;
  for (size_t later = index + 1; later < stages.size(); ++later) {
    bool reads = false;
    bool pads = false;
    ForEachLoad(stages[later].value, false, [&](const tir::Load& load, bool is_padded) {
      if (!load.buffer.same_as(stage.output)) return;
      reads = true;
      pads |= is_padded;
    });
    bool repeats = kernels::AllAxes(stages[later]).size() > kernels::SpatialAxes(stage).size();
    if (pads || (reads && follows_reduction && repeats && !kernels::LoadsOf(stage.value).empty()))
      return false;
    readers += reads ? 1 : 0;
  }
  return readers <= 1 || !any_reduces;
}

std::vector<te::Stage> Inlined(std::vector<te::Stage> stages) {
  if (stages.back().reducer) {
    const te::Stage& last = stages.back();
    te::Stage copy{tir::Buffer("result", last.output->dtype, last.output->shape), {}, {}};
    for (const tir::Var& axis : last.axes) copy.axes.emplace_back(axis->name);
    copy.value = last.output({copy.axes.begin(), copy.axes.end()});
    stages.push_back(copy);
  }
  for (size_t index = stages.size() - 1; index-- > 0;) {
    if (!IsWorthInlining(stages, index)) continue;
    te::Stage inlined = stages[index];
    stages.erase(stages.begin() + static_cast<std::ptrdiff_t>(index));
    for (te::Stage& stage : stages) {
      stage.value = tir::RewriteExprs(stage.value, [&](const Expr& expr) {
        const auto* load = expr.As<tir::Load>();
        return load != nullptr && load->buffer.same_as(inlined.output)
                   ? te::ValueAt(inlined, load->indices)
                   : expr;
      });
    }
  }
  for (te::Stage& stage : stages) stage = kernels::Simplified(stage);
  return stages;
}

bool IsLinearLoad(const te::Stage& stage) {
  const auto* load = stage.value.As<tir::Load>();
  if (load == nullptr || kernels::LoadsOf(stage.value).size() > 1) return false;
  arith::Analyzer analyzer;
  return std::all_of(load->indices.begin(), load->indices.end(), [&](const Expr& index) {
    return std::all_of(stage.axes.begin(), stage.axes.end(), [&](const tir::Var& axis) {
      return analyzer.StrideOf(index, axis).has_value();
    });
  });
}

}  // namespace

Formula::Formula(const graph::Node& node)
    : node_(&node), stages_(Inlined(node.definition->stages)) {
  is_linear_copy_ = is_injective() && IsLinearLoad(result());
  for (const te::Stage& stage : stages_) size_ += TreeSize(stage.value);
}

const graph::Value* Formula::InputOf(const tir::Buffer& buffer) const {
  const std::vector<tir::Buffer>& buffers = node_->definition->inputs;
  for (size_t i = 0; i < buffers.size(); ++i) {
    if (buffers[i].same_as(buffer)) return &node_->inputs[i];
  }
  return nullptr;
}

std::vector<Formula::Read> Formula::ReadsOf(const graph::Value& input) const {
  std::vector<Read> reads;
  for (const te::Stage& stage : stages_) {
    ForEachLoad(stage.value, false, [&](const tir::Load& load, bool is_padded) {
      const graph::Value* value = InputOf(load.buffer);
      if (value != nullptr && value->same_as(input)) reads.push_back({&stage, &load, is_padded});
    });
  }
  return reads;
}

Expr Formula::WithInputs(const Expr& expr, const InputReader& read) const {
  return tir::RewriteExprs(expr, [&](const Expr& part) {
    const auto* load = part.As<tir::Load>();
    const graph::Value* value = load != nullptr ? InputOf(load->buffer) : nullptr;
    return value != nullptr ? read(*value, load->indices) : part;
  });
}

}  // namespace tvm::optimize
