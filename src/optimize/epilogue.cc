#include "optimize/epilogue.h"

#include <algorithm>

#include "graph/operator.h"
#include "tir/op.h"

namespace tvm::optimize {

using graph::Exprs;
using tir::Expr;

namespace {

/// An index that counts along a whole axis, beginning at `start` and wrapping around.
struct RolledAxis {
  size_t axis;
  Expr start;
};

std::optional<RolledAxis> AsRolledAxis(const Expr& index, const Expr& extent,
                                       const te::Stage& stage) {
  const auto* remainder = index.As<tir::Binary>();
  const bool wraps = remainder != nullptr && remainder->op == tir::BinaryOp::kFloorMod &&
                     arith::CanProveEqual(remainder->b, extent) && kernels::LoadsOf(index).empty();
  for (size_t axis = 0; axis < stage.axes.size(); ++axis) {
    if (index.same_as(stage.axes[axis])) return RolledAxis{axis, 0};
    if (!wraps || !tir::Uses(index, stage.axes[axis])) continue;
    const Expr start = arith::Simplify(remainder->a - stage.axes[axis]);
    if (kernels::AxesUsedBy(start, kernels::SpatialAxes(stage)).empty())
      return RolledAxis{axis, start};
  }
  return std::nullopt;
}

}  // namespace

Epilogue::Epilogue(const Formula& main) {
  const te::Stage& result = main.result();
  kernels::BindAxes(analyzer_, kernels::SpatialAxes(result));
  Exprs& indices = elements_[main.node().outputs[0]];
  for (size_t dim = 0; dim < result.axes.size(); ++dim) {
    indices.push_back(tir::IsInt(result.output->shape[dim], 1) ? Expr(0) : Expr(result.axes[dim]));
  }
}

bool Epilogue::Extend(const Formula& formula) {
  if (!formula.is_injective()) return false;
  std::optional<Exprs> element;
  for (const graph::Value& input : formula.node().inputs) {
    auto tracked = elements_.find(input);
    if (tracked == elements_.end()) continue;
    for (const Formula::Read& read : formula.ReadsOf(input)) {
      std::optional<Exprs> followed = Follow(formula, read, tracked->second);
      auto equal = [&](const Expr& a, const Expr& b) { return analyzer_.CanProveEqual(a, b); };
      if (!followed ||
          (element && !std::equal(element->begin(), element->end(), followed->begin(), equal)))
        return false;
      element = followed;
    }
  }
  if (!element) return false;
  elements_[formula.node().outputs[0]] = *element;
  steps_.push_back({&formula, *element});
  return true;
}

std::optional<Exprs> Epilogue::Follow(const Formula& reader, const Formula::Read& read,
                                      const Exprs& indices) {
  const Exprs& from = read.load->buffer->shape;
  const Exprs& to = reader.result().output->shape;
  if (reader.node().op->only_reshapes) {
    Exprs reshaped = tir::Unflatten(analyzer_.Simplify(tir::Flatten(indices, from)), to);
    for (size_t dim = 0; dim < to.size(); ++dim)
      reshaped[dim] = tir::IsInt(to[dim], 1) ? Expr(0) : analyzer_.Simplify(reshaped[dim]);
    return reshaped;
  }

  // Otherwise the read must permute or roll whole dimensions, apart from those of extent 1.
  if (read.is_padded) return std::nullopt;
  Exprs permuted(to.size());
  for (size_t dim = 0; dim < from.size(); ++dim) {
    const Expr& index = read.load->indices[dim];
    if (tir::IsInt(from[dim], 1) && tir::IsInt(index, 0)) continue;
    const std::optional<RolledAxis> rolled = AsRolledAxis(index, from[dim], reader.result());
    if (!rolled || permuted[rolled->axis].defined() ||
        !analyzer_.CanProveEqual(from[dim], to[rolled->axis]))
      return std::nullopt;
    permuted[rolled->axis] = tir::IsInt(rolled->start, 0)
                                 ? indices[dim]
                                 : analyzer_.Simplify((indices[dim] - rolled->start) % from[dim]);
  }
  for (size_t axis = 0; axis < to.size(); ++axis) {
    if (tir::IsInt(to[axis], 1)) permuted[axis] = 0;
    if (!permuted[axis].defined()) return std::nullopt;
  }
  return permuted;
}

}  // namespace tvm::optimize
