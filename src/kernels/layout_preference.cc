#include "kernels/layout_preference.h"

#include "kernels/contraction.h"
#include "kernels/estimate.h"
#include "kernels/storage.h"
#include "tir/equality.h"
#include "tir/op.h"

namespace tvm::kernels {

using tir::Expr;

namespace {

/// With fewer channels than the narrowest vector, channels-last has nothing to offer.
constexpr int64_t kFewestChannels = 4;

/// The last of `indices` that `var` moves by enough steps for a vector, or else the last that uses
/// it. After a pixel shuffle the positions use the channel too, but only for a few steps.
std::optional<int> DimensionUsing(const std::vector<Expr>& indices, const tir::Var& var) {
  std::optional<int> last;
  for (int dim = static_cast<int>(indices.size()) - 1; dim >= 0; --dim) {
    if (!tir::Uses(indices[dim], var)) continue;
    const arith::Bounds steps =
        arith::Analyzer().BoundsOf(indices[dim] - tir::Substitute(indices[dim], {{var, 0}}));
    if (steps.max >= kFewestChannels || steps.min <= -kFewestChannels) return dim;
    if (!last) last = dim;
  }
  return last;
}

void AskForBorders(const Computation& computation, const te::Stage& stage,
                   LayoutPreference& preference) {
  tir::VisitExprs(stage.value, [&](const Expr& expr) {
    const tir::Load* load = AsZeroPaddedLoad(expr);
    int input = load != nullptr ? computation.InputIndex(load->buffer) : -1;
    if (input < 0) return;
    if (auto border = BorderFor(*load, AllAxes(stage))) preference.inputs[input].border = *border;
  });
}

/// Asks that each input that `expr` reads along `var` be contiguous along it.
void AskForInnermost(const Computation& computation, const Expr& expr, const tir::Var& var,
                     bool worth_a_copy, LayoutPreference& preference) {
  for (const tir::Load* load : LoadsOf(expr)) {
    int input = computation.InputIndex(load->buffer);
    if (input < 0) continue;
    preference.inputs[input].innermost = DimensionUsing(load->indices, var);
    preference.inputs[input].order_is_worth_a_copy = worth_a_copy;
  }
}

/// The last spatial axis that a sliding window leaves alone, if it is long enough for vectors.
std::optional<size_t> ChannelAxis(const te::Stage& stage) {
  for (const tir::Load* load : LoadsOf(stage.value)) {
    if (!SlidesWindow(*load, stage)) continue;
    // In a tensor with channels first, those after the first window are all positions.
    std::optional<size_t> channel;
    for (const Expr& index : load->indices) {
      if (!AxesUsedBy(index, stage.reduction_axes).empty()) break;
      for (size_t axis = 0; axis < stage.axes.size(); ++axis) {
        const Expr& extent = stage.output->shape[axis];
        // A symbolic first extent is often a batch of one, which would leave the vectors empty.
        if (axis == 0 && !tir::AsInt(extent)) continue;
        if (index.same_as(stage.axes[axis]) && Estimate(extent) >= kFewestChannels) channel = axis;
      }
    }
    return channel;
  }
  return std::nullopt;
}

}  // namespace

LayoutPreference PreferredLayouts(const Computation& computation) {
  LayoutPreference preference{std::vector<InputPreference>(computation.inputs.size()), {}};
  const te::Stage& first = computation.stages.front();
  if (!first.reducer) return preference;
  AskForBorders(computation, first, preference);

  if (std::optional<Contraction> contraction = MatchContraction(computation)) {
    preference.output_innermost =
        DimensionUsing(contraction->output_indices, contraction->column.var);
    // The left operand is read one element at a time, best along the first reduction axis: the
    // channels of a convolution.
    const std::vector<te::Axis>& reduction = contraction->reduction;
    if (!reduction.empty() && Estimate(reduction[0].extent) >= 2 * kFewestChannels) {
      AskForInnermost(computation, contraction->left, reduction[0].var, false, preference);
    }
  } else if (std::optional<size_t> channel = ChannelAxis(first)) {
    AskForInnermost(computation, first.value, first.axes[*channel], true, preference);
    const te::Stage& last = computation.result();
    if (last.axes.size() == first.axes.size()) {
      preference.output_innermost = DimensionUsing(computation.output_indices, last.axes[*channel]);
    }
  } else if (std::optional<Factors> factors = AsSumOfProducts(first);
             factors && first.reduction_axes.size() > 1 &&
             computation.ReadsOnlyConstants(factors->b)) {
    // A single filter is read in vectors along the channels, if its input has them last.
    AskForInnermost(computation, factors->b, first.reduction_axes[0].var, true, preference);
  }
  return preference;
}

std::optional<int> OutputDimensionAlong(const Computation& computation, int input, int dim) {
  const te::Stage& last = computation.result();
  std::vector<Expr> values{last.value};
  // A reduction that an epilogue reads in place counts as a part of it.
  const te::Stage& first = computation.stages.front();
  if (computation.stages.size() == 2 &&
      tir::StructuralEqual(first.output->shape, last.output->shape))
    values.push_back(te::ValueAt(first, {last.axes.begin(), last.axes.end()}));
  for (const Expr& value : values) {
    for (const tir::Load* load : LoadsOf(value)) {
      if (computation.InputIndex(load->buffer) != input) continue;
      std::vector<te::Axis> axes = AxesUsedBy(load->indices[dim], SpatialAxes(last));
      if (!axes.empty()) return DimensionUsing(computation.output_indices, axes.back().var);
    }
  }
  return std::nullopt;
}

}  // namespace tvm::kernels
