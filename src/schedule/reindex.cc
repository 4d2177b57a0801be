// reindex("C", ("read", 0))
//
//   for i, k in T.grid(m, 3):        for ax0, ax1 in T.grid(m, 3):
//       C[i] += A[i + k]                 A_reindex[ax0, ax1] = A[ax0 + ax1]
//                                    for i, k in T.grid(m, 3):
//                                        C[i] += A_reindex[i, k]
//
// reindex_cache_read and reindex_cache_write then give the copy the layout that the user chose.

#include <algorithm>

#include "arith/analyzer.h"
#include "schedule/block_axes.h"
#include "schedule/copies.h"
#include "schedule/dataflow.h"
#include "schedule/nest.h"
#include "tir/op.h"
#include "tir/spelling.h"

namespace tvm::schedule {
namespace {

using namespace tir;
using arith::Access;

/// The one element of a buffer that each run of a block uses.
struct Element {
  Element(const Step& step, const PrimFunc& func, const BlockRef& name, BufferRef ref)
      : path(step.Find(func->body, name)), block(*path.back().As<Block>()) {
    step.RequireBlockForm(func->body);
    const std::vector<Access> accesses = step.Accesses(func->body);
    buffer = BufferAt(step, accesses, block, ref);
    if (ref.is_written) {
      RequireProducer(step, accesses, block);
    } else if (Has(BuffersOf(accesses, block, true), buffer)) {
      step.Refuse("the block also writes ", buffer->name, ".");
    }
    RequireFinalValues(step, accesses, {buffer});
    for (const Access& access : arith::AccessesOf(accesses, buffer)) {
      if (access.block != &block) continue;
      if (access.is_opaque) {
        step.Refuse(access, " is not a plain access.");
      }
    }
    const std::vector<std::vector<Expr>> uses = IndicesOf(block, buffer);
    if (uses.size() != 1) {
      step.Refuse("the block uses ", buffer->name, " at ", uses.size(), " places, and not at one.");
    }
    indices = uses[0];
    for (const Expr& index : indices) step.RequireFunctionOf(func, index, VarsOf(block.iters));
    for (const IterVar& axis : block.iters) step.RequireFunctionOf(func, axis.extent);
  }

  /// A condition in the block may be all that keeps its load inside the buffer.
  /// The copy has only `axes`, and so runs even if another of the block's axes is empty.
  Expr SafeLoad(const std::vector<IterVar>& axes) const {
    arith::Analyzer analyzer;
    for (const IterVar& axis : axes) {
      if (!IsInt(axis.extent, 0)) analyzer.Bind(axis.var, 0, axis.extent);
    }
    std::vector<Expr> bounds;
    for (size_t axis = 0; axis < indices.size(); ++axis) {
      const Expr index = CastTo(kIndexType, indices[axis]);
      bounds.insert(bounds.end(), {0 <= index, index < buffer->shape[axis]});
    }
    std::erase_if(bounds, [&](const Expr& bound) { return analyzer.CanProve(bound); });
    return IfThenElse(arith::Conjunction(bounds), buffer(indices), IntConst(buffer->dtype, 0));
  }

  Path path;
  const Block& block;
  Buffer buffer;
  std::vector<Expr> indices;
};

std::vector<IterVar> AxesIn(const Block& block, const std::vector<Expr>& exprs) {
  std::vector<IterVar> axes = block.iters;
  std::erase_if(axes, [&](const IterVar& axis) {
    return std::ranges::none_of(exprs, [&](const Expr& expr) { return Uses(expr, axis.var); });
  });
  return axes;
}

/// The function's body, with the block using `cache`, whose dimensions are `axes`.
Stmt UseCache(const Step& step, const Element& used, bool is_written, const Buffer& cache,
              std::vector<IterVar> axes) {
  std::vector<Expr> element;
  for (IterVar& axis : axes) {
    if (is_written && axis.kind == IterKind::kReduce) {
      step.Refuse("the result cannot be indexed by the reduction axis ", axis.var, ".");
    }
    axis.kind = IterKind::kSpatial;
    element.push_back(axis.var);
  }
  Block user = used.block;
  for (Stmt* part : {&user.init, &user.body}) {
    if (!part->defined()) continue;
    *part = Relocate(*part, used.buffer, cache, [&](const auto&) { return element; });
  }
  const Stmt store = is_written ? Store{{}, used.buffer, used.indices, cache(element)}
                                : Store{{}, cache, element, used.SafeLoad(axes)};
  const Block copy{{}, cache->name, axes, BoolConst(true), {}, store};
  return (is_written ? CopyOut : CopyIn)(step, Replace(used.path, user), copy, used.buffer, cache);
}

}  // namespace

BlockRef Reindex(PrimFunc& func, const BlockRef& name, BufferRef ref) {
  Step step("reindex", name);
  const Element used(step, func, name, ref);
  const std::vector<IterVar> axes = AxesIn(used.block, used.indices);
  const Buffer cache(UnusedBlockName(func->body, used.buffer->name + "_reindex"),
                     used.buffer->dtype, ExtentsOf(axes));
  func = func.WithBody(UseCache(step, used, ref.is_written, cache, axes));
  return cache->name;
}

BlockRef ReindexCache(PrimFunc& func, const BlockRef& name, BufferRef ref, Scope scope,
                      const IndexMap& map) {
  Step step(ref.is_written ? "reindex_cache_write" : "reindex_cache_read", name);
  const Element used(step, func, name, ref);
  RequireIndexMap(step, func, map, used.block.iters.size());
  const std::vector<Var> vars = VarsOf(used.block.iters);
  const std::vector<Expr> place = map({vars.begin(), vars.end()});
  std::vector<Expr> both = used.indices;
  both.insert(both.end(), place.begin(), place.end());
  const std::vector<IterVar> axes = AxesIn(used.block, both);
  const IndexMap layout{VarsOf(axes), place};

  const Buffer cache(UnusedBlockName(func->body, Text(used.buffer->name, "_", NameOf(scope))),
                     used.buffer->dtype, ExtentsOf(axes), scope);
  const Buffer moved(cache->name, cache->dtype, RequireInverse(step, layout, cache->shape).shape,
                     scope);
  func = func.WithBody(
      Relocate(UseCache(step, used, ref.is_written, cache, axes), cache, moved, layout));
  return cache->name;
}

}  // namespace tvm::schedule
