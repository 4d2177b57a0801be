#include "optimize/epilogue.h"

#include <algorithm>

#include "graph/operator.h"
#include "tir/op.h"

namespace tvm::optimize {

using graph::Exprs;
using tir::Expr;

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

  // Otherwise the read must permute whole dimensions, apart from those of extent 1.
  if (read.is_padded) return std::nullopt;
  const std::vector<tir::Var>& axes = reader.result().axes;
  Exprs permuted(to.size());
  for (size_t dim = 0; dim < from.size(); ++dim) {
    const Expr& index = read.load->indices[dim];
    if (tir::IsInt(from[dim], 1) && tir::IsInt(index, 0)) continue;
    auto axis =
        static_cast<size_t>(std::find_if(axes.begin(), axes.end(),
                                         [&](const tir::Var& var) { return index.same_as(var); }) -
                            axes.begin());
    if (axis == axes.size() || permuted[axis].defined() ||
        !analyzer_.CanProveEqual(from[dim], to[axis]))
      return std::nullopt;
    permuted[axis] = indices[dim];
  }
  for (size_t axis = 0; axis < to.size(); ++axis) {
    if (tir::IsInt(to[axis], 1)) permuted[axis] = 0;
    if (!permuted[axis].defined()) return std::nullopt;
  }
  return permuted;
}

}  // namespace tvm::optimize
