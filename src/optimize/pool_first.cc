#include "kernels/estimate.h"
#include "optimize/pattern.h"
#include "optimize/rewrites.h"
#include "tir/equality.h"
#include "tir/op.h"

namespace tvm::optimize {
namespace {

using graph::Exprs;
using graph::Ints;
using graph::Node;
using graph::Value;
using namespace pattern;

/// Pooling an element costs about as much as multiplying it with this many filters.
constexpr int64_t kFiltersPerPooling = 16;

int64_t VolumeOf(const Value& value) { return kernels::EstimateVolume(value.shape()); }

/// Whether the value has one element for each channel, and broadcasts along all else.
bool IsPerChannel(const Value& value, int spatial_rank, const tir::Expr& channels) {
  Exprs shape(value.rank(), 1);
  if (value.rank() <= spatial_rank) return false;
  shape[value.rank() - spatial_rank - 1] = channels;
  return tir::StructuralEqual(value.shape(), shape);
}

bool IsUnpadded(const Node& window) {
  const Exprs& pads = window.attributes.Get<Exprs>("pads");
  return tir::StructuralEqual(pads, Exprs(pads.size(), 0));
}

/// Whether it multiplies each pixel of its input by one matrix.
bool IsPointwise(const Node& conv) {
  const Value& weight = conv.inputs[1];
  const int rank = weight.rank();
  return weight.dtype() == DataType::Float(32) && IsUnpadded(conv) &&
         conv.attributes.Get<Ints>("strides") == Ints(rank - 2, 1) &&
         conv.attributes.Get<int64_t>("groups") == 1 &&
         tir::StructuralEqual(Dimensions(weight, 2, rank), Exprs(rank - 2, 1));
}

std::optional<Value> Swap(Rewriter& graph, const Node& pool) {
  static const Pattern kProduct = Named("product", Op("conv", {Any("x"), Constant("weight")}));
  static const Pattern kPooled =
      Op("average_pool", {AnyOf({kProduct, kProduct + Constant("bias")})});
  const std::optional<Match> found = kPooled.Find(graph, pool.outputs[0]);
  if (!found) return std::nullopt;
  const Match& match = *found;
  const Node& conv = *graph.Producer(match["product"]);
  const tir::Expr& filters = match["weight"].shape()[0];
  if (!IsPointwise(conv) || !IsUnpadded(pool) || !SameType(match["product"], pool.inputs[0]) ||
      (match.Has("bias") && !IsPerChannel(match["bias"], match["x"].rank() - 2, filters)) ||
      kernels::Estimate(filters) < kFiltersPerPooling ||
      2 * VolumeOf(pool.outputs[0]) > VolumeOf(pool.inputs[0]))
    return std::nullopt;
  graph.InheritSources(match.nodes);
  const Value pooled = graph.Emit("average_pool", {match["x"]}, pool.attributes);
  Value result = graph.Emit("conv", {pooled, match["weight"]}, conv.attributes);
  if (match.Has("bias")) result = graph.Emit("add", {result, match["bias"]});
  // Symbolic sizes may be written otherwise after a second window.
  return SameType(result, pool.outputs[0]) ? std::optional(result) : std::nullopt;
}

}  // namespace

graph::Function PoolFirst(const graph::Function& function) {
  return Rewriter::Apply(function, Swap);
}

}  // namespace tvm::optimize
