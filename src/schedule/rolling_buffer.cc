// rolling_buffer("B", 0)
//
//   for i in range(n):                       for i in range(n):
//       for ax0 in range(3):                     for ax0 in range(3):
//           B[i + ax0] = f(i + ax0)                  B[(i + ax0) % 3] = f(i + ax0)
//       C[i] = B[i] + B[i + 2]                           where i == 0 or 2 <= ax0
//                                                C[i] = B[i % 3] + B[(i + 2) % 3]

#include <algorithm>

#include "arith/analyzer.h"
#include "schedule/allocation.h"
#include "schedule/dataflow.h"
#include "schedule/dependence.h"
#include "schedule/nest.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::schedule {
namespace {

using namespace tir;
using arith::Access;

/// In each iteration of the loop at `depth`, the tile moves along `dimension` by less than its
/// size.
struct Window {
  size_t depth;
  size_t dimension;
  int64_t size;
  int64_t stride;
};

std::optional<Window> FindWindow(const std::vector<const For*>& loops, const arith::Box& tile) {
  arith::Analyzer analyzer;
  for (size_t depth = 0; depth < loops.size(); ++depth) {
    for (size_t dimension = 0; dimension < tile.size(); ++dimension) {
      const std::optional<Expr> step = analyzer.StrideOf(tile[dimension].min, loops[depth]->var);
      const int64_t stride = step ? AsInt(*step).value_or(0) : 0;
      const int64_t size = AsInt(tile[dimension].extent).value_or(0);
      if (0 < stride && stride < size) return Window{depth, dimension, size, stride};
    }
  }
  return std::nullopt;
}

/// The iteration before must have written all of the overlap, so nothing else may change with it.
void RequireOnlySlides(const Step& step, const std::vector<const For*>& loops,
                       const arith::Region& region, const Window& window) {
  const Var& rolling = loops[window.depth]->var;
  std::vector<Expr> fixed = region.conditions;
  for (size_t dimension = 0; dimension < region.box.size(); ++dimension) {
    if (dimension == window.dimension) continue;
    fixed.insert(fixed.end(), {region.box[dimension].min, region.box[dimension].extent});
  }
  for (size_t depth = window.depth; depth < loops.size(); ++depth) {
    const For& loop = *loops[depth];
    if (loop.kind != ForKind::kUnrolled) step.RequireSerial(loop);
    if (arith::ReadsMemory(loop.min) || arith::ReadsMemory(loop.extent)) {
      step.Refuse("the bounds of ", loop.var->name, " are read from memory.");
    }
    if (depth == window.depth) continue;
    fixed.insert(fixed.end(), {loop.min, loop.extent});
    if (Uses(region.box[window.dimension].min, loop.var)) {
      step.Refuse("both ", rolling->name, " and ", loop.var->name, " move the tile along axis ",
                  window.dimension, ".");
    }
  }
  for (const Expr& expr : fixed) {
    if (!Uses(arith::Simplify(expr), rolling)) continue;
    step.Refuse("the tile does not only slide with ", rolling->name, ": it depends on ", expr, ".");
  }
}

}  // namespace

void RollingBuffer(PrimFunc& func, const BlockRef& name, int64_t index) {
  Step step("rolling_buffer", name);
  const Path path = step.Find(func->body, name);
  Block block = *path.back().As<Block>();
  step.RequireBlockForm(func->body);
  const std::vector<Access> accesses = step.Accesses(func->body);
  const Buffer buffer = BufferAt(step, accesses, *path.back().As<Block>(), {index, true});
  const Producer producer = RequireProducer(step, accesses, *path.back().As<Block>());
  const Access& write = producer.first_write;
  if (!IsAllocated(func->body, buffer)) step.Refuse(buffer->name, " is an output of the function.");
  RequireFinalValues(step, accesses, producer.Buffers());

  const std::vector<Access> reads = ConsumerReads(accesses, buffer);
  size_t depth = arith::ReductionDepth(write);
  for (const Access& read : reads) depth = std::min(depth, arith::SharedDepth(write, read));
  for (const Access& read : reads) {
    if (read.is_opaque || !arith::Covers(write, read, depth)) {
      step.Refuse(read, " may read outside the tile that was just written.");
    }
  }
  const std::vector<const For*> loops = write.OuterLoops(depth).loops;
  const std::optional<arith::Region> region = arith::WrittenRegion(write, depth);
  const std::optional<Window> window = region ? FindWindow(loops, region->box) : std::nullopt;
  if (!window) {
    step.Refuse("no loop computes overlapping tiles of ", buffer->name, ". Use compute_at first.");
  }
  RequireOnlySlides(step, loops, *region, *window);

  const For& rolling = *loops[window->depth];
  const size_t dimension = window->dimension;
  const Expr offset = arith::Simplify(write.indices[dimension] - region->box[dimension].min);
  const Expr is_new = rolling.var <= rolling.min || window->size - window->stride <= offset;
  block.predicate = arith::Conjunction({block.predicate, is_new});
  std::vector<Expr> shape = buffer->shape;
  shape[dimension] = window->size;
  const Buffer ring(buffer->name, buffer->dtype, shape, buffer->scope);
  Stmt body = Relocate(WithoutAllocation(Replace(path, block), buffer), buffer, ring,
                       [&](std::vector<Expr> indices) {
                         indices[dimension] = indices[dimension] % window->size;
                         return indices;
                       });

  // Lanes cannot each have a buffer.
  const auto outer = std::ranges::find_if(loops, [&](const For* loop) {
    return loop == &rolling || loop->kind == ForKind::kVectorized;
  });
  body = outer == loops.begin() ? Allocate{{}, ring, body} : AllocateIn(body, outer[-1]->var, ring);
  RequireIndependentLoops(step, body);
  func = func.WithBody(body);
}

}  // namespace tvm::schedule
