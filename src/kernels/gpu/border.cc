#include "kernels/gpu/border.h"

#include "kernels/computation.h"
#include "kernels/gpu/grid.h"
#include "kernels/gpu/space.h"
#include "kernels/gpu/tiles.h"
#include "kernels/merge_axes.h"
#include "tir/op.h"

namespace tvm::kernels::gpu {

using tir::Expr;

namespace {

/// The part of a border that lies before and after one dimension, and inside all outer ones.
struct Slab {
  Space space;
  Expr destination;
};

std::vector<Slab> SlabsOf(const tir::Buffer& storage, const graph::TensorType& type) {
  const graph::Layout& layout = type.layout;
  std::vector<Slab> slabs;
  if (layout.border_before.empty()) return slabs;
  auto dimension = [&](int level) { return layout.order.empty() ? level : layout.order[level]; };
  auto width = [&](int dim) { return layout.border_before[dim] + layout.border_after[dim]; };
  for (int bordered = 0; bordered < type.rank(); ++bordered) {
    if (width(dimension(bordered)) == 0) continue;
    std::vector<te::Axis> axes;
    std::vector<Expr> indices(type.rank());
    for (int level = 0; level < type.rank(); ++level) {
      int dim = dimension(level);
      const Expr& extent = type.shape[dim];
      tir::Var i("i");
      Expr shifted = i - layout.border_before[dim];
      if (level < bordered) {
        axes.push_back({i, extent});
        indices[dim] = i;
      } else if (level == bordered) {
        axes.push_back({i, width(dim)});
        indices[dim] = tir::MakeSelect(shifted < 0, shifted, shifted + extent);
      } else {
        axes.push_back({i, extent + width(dim)});
        indices[dim] = shifted;
      }
    }
    Expr destination = storage({arith::Simplify(type.OffsetOf(indices))});
    axes = MergeAxes(axes, {&destination});
    slabs.push_back({InVectors(axes, {destination}), destination});
  }
  return slabs;
}

/// The share of thread number `thread`, among `threads` in the whole launch.
void WriteZeros(tir::Builder& code, const std::vector<Slab>& slabs, const Expr& thread,
                const Expr& threads) {
  for (const Slab& slab : slabs) {
    Expr items = slab.space.items();
    code.Serial("step", tir::CeilDiv(items, threads), [&](const Expr& step) {
      Expr item = code.Bind("item", step * threads + thread);
      IfInside(code, item, items, threads, [&] {
        Space::Point point = slab.space.Locate(code, item);
        code.Vectorized("lane", slab.space.lanes, [&](const Expr& lane) {
          StoreAt(code, slab.destination, tir::Const(slab.destination.dtype(), 0), point(lane));
        });
      });
    });
  }
}

/// Runs `body` in every thread of a block, in the form that `block` itself uses: tiles or loops.
void InThreadsOf(tir::Builder& code, const tir::Stmt& block,
                 const std::function<void(const Expr& thread, int64_t threads)>& body) {
  int64_t threads = 1;
  bool has_tiles = false;
  tir::VisitStmts(block, [&](const tir::Stmt& stmt) {
    if (const auto* loop = stmt.As<tir::For>(); loop && loop->kind == tir::ForKind::kThreadX)
      threads = tir::AsInt(loop->extent).value();
    if (const auto* tile = stmt.As<tir::Tile>(); tile && !tile->layout.empty()) {
      has_tiles = true;
      threads = 1;
      for (const tir::TileAxis& axis : tile->layout) threads *= axis.groups * axis.lanes;
    }
  });
  if (!has_tiles)
    return ForEachThread(code, threads, [&](const Expr& thread) { body(thread, threads); });
  Map(code, {1, threads, {}, {.lanes = threads}},
      [&](const Expr&, const Expr& thread) { body(thread, threads); });
}

/// Adds the zeros to each block of a launch.
tir::Stmt AddToBlocks(tir::For blocks, const std::vector<Slab>& slabs) {
  // A tensor with no elements still has its border.
  Expr has_interior = arith::Simplify(blocks.extent > 0);
  if (!tir::IsInt(has_interior, 1)) blocks.extent = tir::Max(blocks.extent, 1);
  tir::Builder code;
  InThreadsOf(code, blocks.body, [&](const Expr& thread, int64_t threads) {
    WriteZeros(code, slabs, blocks.var * threads + thread, blocks.extent * threads);
  });
  code.If(has_interior, [&] { code.Append(blocks.body); });
  blocks.body = code.Finish();
  return blocks;
}

}  // namespace

tir::Stmt WithBorder(const tir::Stmt& kernel, const tir::Buffer& storage,
                     const graph::TensorType& type, const target::GpuFacts& gpu) {
  std::vector<Slab> slabs = SlabsOf(storage, type);
  if (slabs.empty()) return kernel;
  if (const auto* blocks = kernel.As<tir::For>()) return AddToBlocks(*blocks, slabs);
  tir::Builder code;
  code.Append(kernel);
  Expr threads = gpu.limits.compute_units * ThreadsPerBlock(gpu);
  ForEachItem(code, threads, gpu,
              [&](const Expr& thread) { WriteZeros(code, slabs, thread, threads); });
  return code.Finish();
}

}  // namespace tvm::kernels::gpu
