#include "lower/flatten_indices.h"

#include "te/definition.h"
#include "tir/builder.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::lower {
namespace {

using namespace tir;

Expr PositionOf(const Buffer& buffer, std::vector<Expr> indices) {
  for (Expr& index : indices) index = CastTo(kIndexType, index);
  return indices.size() == 1 ? indices[0] : Flatten(indices, buffer->shape);
}

Expr FlattenLoads(const Expr& expr) {
  return RewriteExprs(te::ExpandPadding(expr), [](const Expr& node) {
    const auto* load = node.As<Load>();
    if (!load) return node;
    return MakeLoad(load->buffer, {PositionOf(load->buffer, load->indices)}, load->mask);
  });
}

Stmt FlattenAccesses(const Stmt& stmt) {
  Stmt result = MapChildren(stmt, FlattenAccesses, FlattenLoads);
  const auto* store = result.As<Store>();
  if (!store) return result;
  return MakeStore(store->buffer, {PositionOf(store->buffer, store->indices)}, store->value,
                   store->mask);
}

}  // namespace

PrimFunc FlattenIndices(const PrimFunc& func) { return func.WithBody(FlattenAccesses(func->body)); }

}  // namespace tvm::lower
