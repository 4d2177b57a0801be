#include "schedule/block_axes.h"

#include <algorithm>

#include "arith/analyzer.h"
#include "schedule/nest.h"
#include "tir/equality.h"
#include "tir/op.h"

namespace tvm::schedule {

using namespace tir;

std::vector<Var> VarsOf(const std::vector<IterVar>& axes) {
  std::vector<Var> vars;
  for (const IterVar& axis : axes) vars.push_back(axis.var);
  return vars;
}

std::vector<Expr> ExtentsOf(const std::vector<IterVar>& axes) {
  std::vector<Expr> extents;
  for (const IterVar& axis : axes) extents.push_back(axis.extent);
  return extents;
}

std::vector<std::vector<Expr>> IndicesOf(const Block& block, const Buffer& buffer) {
  std::vector<std::vector<Expr>> found;
  for (const Stmt& part : {block.init, block.body}) {
    if (!part.defined()) continue;
    Relocate(part, buffer, buffer, [&](std::vector<Expr> indices) {
      auto is_same = [&](const std::vector<Expr>& other) {
        return StructuralEqual(other, indices);
      };
      if (std::ranges::none_of(found, is_same)) found.push_back(indices);
      return indices;
    });
  }
  return found;
}

void RequireIndexMap(const Step& step, const PrimFunc& func, const IndexMap& map, size_t count) {
  if (map.indices.size() != count) {
    step.Refuse("the map takes ", map.indices.size(), " indices, but there are ", count, ".");
  }
  for (const Expr& result : map.results) step.RequireFunctionOf(func, result, map.indices);
}

Inverse RequireInverse(const Step& step, const IndexMap& map, const std::vector<Expr>& shape) {
  if (std::optional<Inverse> inverse = Invert(map, shape)) return *inverse;
  step.Refuse("it cannot be shown that ", ListText(map.results), " is ",
              MapShape(map, shape) ? "different for each " : "bounded and not negative for ",
              ListText(map.indices), " in ", ListText(shape), ".");
}

Block WithAxes(Block block, std::vector<IterVar> axes, const VarMap& old_axes) {
  block.iters = std::move(axes);
  arith::Analyzer analyzer;
  for (const IterVar& axis : block.iters) {
    if (!IsInt(axis.extent, 0)) analyzer.Bind(axis.var, 0, axis.extent);
  }
  // Simplifying may drop an axis of extent 1, which a store must keep to be at its own axes.
  auto tidy = [&](std::vector<Expr> indices) {
    for (Expr& index : indices) {
      if (!Var::From(index).defined()) index = analyzer.Simplify(index);
    }
    return indices;
  };
  for (Stmt* part : {&block.init, &block.body}) {
    if (!part->defined()) continue;
    *part = Substitute(*part, old_axes);
    std::vector<Buffer> buffers;
    for (const arith::Access& access : arith::CollectAccesses(*part)) {
      if (!Has(buffers, access.buffer)) buffers.push_back(access.buffer);
    }
    for (const Buffer& buffer : buffers) *part = Relocate(*part, buffer, buffer, tidy);
  }
  return block;
}

Stmt WithAxesOfStore(const Step& step, const Stmt& body, const BlockRef& name) {
  const Path path = step.Find(body, name);
  const Block& block = *path.back().As<Block>();
  const auto* store = block.body.As<Store>();
  if (!store || IndicesOf(block, store->buffer).size() != 1) return body;
  std::vector<IterVar> spatial;
  std::vector<IterVar> axes;
  VarMap values;
  for (const IterVar& axis : block.iters) {
    (axis.kind == IterKind::kSpatial ? spatial : axes).push_back(axis);
    values[axis.var] = axis.value;
  }
  const IndexMap map{VarsOf(spatial), store->indices};
  auto is_axis = [&](const Expr& index) { return Has(map.indices, Var::From(index)); };
  auto is_plain = [&](const Expr& index) {
    return index.dtype() == kIndexType && !arith::ReadsMemory(index) &&
           std::ranges::all_of(FreeVars(index), is_axis);
  };
  if (std::ranges::all_of(map.results, is_axis) || !std::ranges::all_of(map.results, is_plain)) {
    return body;
  }
  const std::optional<Inverse> inverse = Invert(map, ExtentsOf(spatial));
  if (!inverse || !IsInt(inverse->is_padding, 0)) return body;

  const std::vector<Var>& vars = inverse->map.indices;
  for (size_t axis = vars.size(); axis-- > 0;) {
    axes.insert(axes.begin(), {vars[axis], inverse->shape[axis], IterKind::kSpatial,
                               Substitute(map.results[axis], values)});
  }
  VarMap old_axes;
  for (size_t axis = 0; axis < spatial.size(); ++axis) {
    old_axes[spatial[axis].var] = inverse->map.results[axis];
  }
  Block result = WithAxes(block, axes, old_axes);
  auto at_axes = [&](const std::vector<Expr>&) {
    return std::vector<Expr>(vars.begin(), vars.end());
  };
  for (Stmt* part : {&result.init, &result.body}) {
    if (part->defined()) *part = Relocate(*part, store->buffer, store->buffer, at_axes);
  }
  return Replace(path, result);
}

PlainNest RequirePlainNest(const Step& step, const PrimFunc& func, const BlockRef& name) {
  PlainNest nest{step.Find(func->body, name), {}, nullptr};
  nest.block = nest.path.back().As<Block>();
  if (!IsInt(nest.block->predicate, 1)) {
    step.Refuse("the block runs only where ", nest.block->predicate, ". Do this step first.");
  }
  std::vector<IterVar> unmatched = nest.block->iters;
  while (nest.path.size() > 1) {
    const For* loop = nest.path[nest.path.size() - 2].As<For>();
    auto axis = std::ranges::find_if(unmatched, [&](const IterVar& iter) {
      return loop && iter.value.same_as(loop->var) && IsInt(loop->min, 0) &&
             arith::CanProveEqual(iter.extent, loop->extent);
    });
    if (axis == unmatched.end()) break;
    step.RequireSerial(*loop);
    step.RequireFunctionOf(func, axis->extent);
    unmatched.erase(axis);
    nest.loops.insert(nest.loops.begin(), loop);
    nest.path.pop_back();
  }
  for (const IterVar& axis : unmatched) {
    if (IsInt(axis.extent, 1) && IsInt(axis.value, 0)) continue;
    step.Refuse("the axis ", axis.var, " is ", axis.value,
                ", and not a whole loop that holds only this block. Do this step first.");
  }
  return nest;
}

}  // namespace tvm::schedule
