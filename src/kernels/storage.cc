#include "kernels/storage.h"

#include <algorithm>
#include <cmath>

#include "tir/op.h"

namespace tvm::kernels {

using tir::Expr;

namespace {

/// A wider border would cost more to write than the tests that it saves.
constexpr int64_t kWidestBorder = 1024;

graph::TensorType TypeOf(const tir::Buffer& buffer, const graph::Layout& layout) {
  return {buffer->dtype, buffer->shape, layout};
}

tir::Buffer StorageOf(const tir::Buffer& buffer, const graph::Layout& layout) {
  return {buffer->name, buffer->dtype, {arith::Simplify(TypeOf(buffer, layout).StorageSize())}};
}

}  // namespace

const tir::Load* AsZeroPaddedLoad(const Expr& expr) {
  const auto* call = expr.As<tir::Call>();
  if (call == nullptr || call->op != tir::Intrinsic::kLoadOr) return nullptr;
  std::optional<double> fill = tir::AsFloat(call->args[1]);
  bool is_zero = fill ? *fill == 0 && !std::signbit(*fill) : tir::IsInt(call->args[1], 0);
  return is_zero ? call->args[0].As<tir::Load>() : nullptr;
}

std::optional<graph::Layout> BorderFor(const tir::Load& load, const std::vector<te::Axis>& axes) {
  graph::Layout layout;
  arith::Analyzer analyzer;
  BindAxes(analyzer, axes);
  for (size_t dim = 0; dim < load.indices.size(); ++dim) {
    const Expr& index = load.indices[dim];
    const Expr& extent = load.buffer->shape[dim];
    int64_t before = 0;
    int64_t after = 0;
    if (!analyzer.CanProve(0 <= index && index < extent)) {
      tir::VarMap first;
      tir::VarMap last;
      for (const te::Axis& axis : axes) {
        std::optional<Expr> stride = analyzer.StrideOf(index, axis.var);
        if (!stride || tir::AsInt(*stride).value_or(-1) < 0) return std::nullopt;
        first[axis.var] = 0;
        last[axis.var] = axis.extent - 1;
      }
      before = analyzer.BoundsOf(-tir::Substitute(index, first)).max;
      after = analyzer.BoundsOf(tir::Substitute(index, last) - (extent - 1)).max;
    }
    if (std::max(before, after) > kWidestBorder) return std::nullopt;
    layout.border_before.push_back(std::max<int64_t>(before, 0));
    layout.border_after.push_back(std::max<int64_t>(after, 0));
  }
  return layout;
}

bool CoversBorder(const graph::Layout& layout, const graph::Layout& needed) {
  auto covers = [](const std::vector<int64_t>& has, const std::vector<int64_t>& needs) {
    for (size_t dim = 0; dim < needs.size(); ++dim) {
      if (needs[dim] > (has.empty() ? 0 : has[dim])) return false;
    }
    return true;
  };
  return covers(layout.border_before, needed.border_before) &&
         covers(layout.border_after, needed.border_after);
}

void WidenBorder(graph::Layout& layout, const graph::Layout& needed) {
  if (CoversBorder(layout, needed)) return;
  auto widen = [](std::vector<int64_t>& has, const std::vector<int64_t>& needs) {
    has.resize(needs.size());
    for (size_t dim = 0; dim < needs.size(); ++dim) has[dim] = std::max(has[dim], needs[dim]);
  };
  widen(layout.border_before, needed.border_before);
  widen(layout.border_after, needed.border_after);
}

Computation ApplyLayouts(const Computation& computation,
                         const std::vector<graph::Layout>& input_layouts,
                         const graph::Layout& output_layout) {
  Computation flat = computation;
  for (size_t i = 0; i < flat.inputs.size(); ++i) {
    flat.inputs[i].buffer = StorageOf(computation.inputs[i].buffer, input_layouts[i]);
  }
  for (te::Stage& stage : flat.stages) {
    std::vector<te::Axis> axes = AllAxes(stage);
    auto read_border = [&](const Expr& expr) {
      const tir::Load* load = AsZeroPaddedLoad(expr);
      int input = load != nullptr ? computation.InputIndex(load->buffer) : -1;
      if (input < 0) return expr;
      std::optional<graph::Layout> needed = BorderFor(*load, axes);
      return needed && CoversBorder(input_layouts[input], *needed) ? Expr(*load) : expr;
    };
    auto read_storage = [&](const Expr& expr) {
      const auto* load = expr.As<tir::Load>();
      int input = load != nullptr ? computation.InputIndex(load->buffer) : -1;
      if (input < 0) return expr;
      return flat.inputs[input].buffer(
          {TypeOf(load->buffer, input_layouts[input]).OffsetOf(load->indices)});
    };
    arith::Analyzer analyzer;
    BindAxes(analyzer, axes);
    Expr padded = te::ExpandPadding(tir::RewriteExprs(stage.value, read_border), analyzer);
    stage.value = tir::RewriteExprs(padded, read_storage);
  }
  flat.output = StorageOf(computation.output, output_layout);
  flat.output_indices = {
      TypeOf(computation.output, output_layout).OffsetOf(computation.output_indices)};
  return Simplified(flat);
}

}  // namespace tvm::kernels
