#include "optimize/pieces.h"

#include <algorithm>

#include "graph/operator.h"
#include "kernels/estimate.h"
#include "tir/op.h"

namespace tvm::optimize {

using graph::Node;
using graph::Value;

namespace {

/// Pieces that alternate in shorter runs than the narrowest vector would be written one element at
/// a time, each of them to every cache line.
constexpr int64_t kShortestRun = 4;
/// Choosing a piece for each of this many elements takes about a microsecond.
constexpr int64_t kFewestElementsPerKernel = 4096;

int AxisOf(const Node& concat) { return static_cast<int>(concat.attributes.Get<int64_t>("axis")); }

int64_t VolumeOf(const Value& value) { return kernels::EstimateVolume(value.shape()); }

bool JoinsRuns(const Node& node) {
  if (node.op->name != "concat" || VolumeOf(node.outputs[0]) == 0) return false;
  return std::all_of(node.inputs.begin(), node.inputs.end(), [&](const Value& piece) {
    const graph::Exprs& shape = piece.shape();
    return tir::IsInt(shape[AxisOf(node)], 0) ||
           kernels::EstimateVolume({shape.begin() + AxisOf(node), shape.end()}) >= kShortestRun;
  });
}

}  // namespace

bool JoinsMostlyStored(const Node& node, const ir::IdentitySet<Value>& stored) {
  if (!JoinsRuns(node)) return false;
  int64_t volume = 0;
  for (const Value& piece : node.inputs) volume += stored.contains(piece) ? VolumeOf(piece) : 0;
  return 2 * volume >= VolumeOf(node.outputs[0]);
}

bool JoinsLargePieces(const Node& node) {
  return JoinsRuns(node) &&
         VolumeOf(node.outputs[0]) >= kFewestElementsPerKernel * std::ssize(node.inputs);
}

std::vector<Piece> PiecesOf(const Node& concat, const Step& step) {
  const std::vector<Value>& inputs = step.node.inputs;
  const int axis = AxisOf(concat);
  std::vector<Piece> pieces;
  graph::Exprs origin(concat.outputs[0].rank(), 0);
  for (const Value& piece : concat.inputs) {
    if (tir::IsInt(piece.shape()[axis], 0)) continue;
    auto input = std::find_if(inputs.begin(), inputs.end(),
                              [&](const Value& each) { return each.same_as(piece); });
    // The step has simplified a piece away, so it is better left as it is.
    if (input == inputs.end()) return {};
    pieces.push_back({static_cast<size_t>(input - inputs.begin()), origin});
    origin[axis] = arith::Simplify(origin[axis] + piece.shape()[axis]);
  }
  return pieces;
}

}  // namespace tvm::optimize
