// transform_layout("B", ("write", 0), lambda i: (i // 4, i % 4), pad_value=0)
//
//   for i in range(14):          for i in range(14):
//       B[i] = A[i]                  B[i // 4, i % 4] = A[i]
//                                for ax0, ax1 in T.grid(4, 4):
//                                    B[ax0, ax1] = 0 where 14 <= ax0 * 4 + ax1

#include <algorithm>

#include "schedule/allocation.h"
#include "schedule/block_axes.h"
#include "schedule/dataflow.h"
#include "schedule/nest.h"
#include "tir/builder.h"
#include "tir/op.h"

namespace tvm::schedule {
namespace {

using namespace tir;
using arith::Access;

Stmt FillPadding(const BlockRef& name, const Buffer& buffer, const Inverse& inverse,
                 const IndexMap& pad_value) {
  Block fill = CopyBlock(name, buffer, buffer);
  const std::vector<Expr> element = fill.body.As<Store>()->indices;
  fill.body = Store{{}, buffer, element, CastTo(buffer->dtype, pad_value(element)[0])};
  arith::Box box;
  for (const Expr& extent : buffer->shape) box.push_back({0, extent});
  const Nest nest(box, true);
  return nest.Around(fill, IndexMap{inverse.map.indices, {inverse.is_padding}}(nest.values()), {});
}

PrimFuncNode WithParameter(const Step& step, const PrimFunc& func, const Buffer& from,
                           const Buffer& to) {
  PrimFuncNode result = *func.get();
  for (Param& param : result.params) {
    if (const auto* buffer = std::get_if<Buffer>(&param); buffer && buffer->same_as(from))
      param = to;
  }
  const std::vector<Var> symbols = GetSymbols(result);
  for (const Var& symbol : GetSymbols(func)) {
    if (Has(symbols, symbol)) continue;
    step.Refuse("with the shape ", ListText(to->shape), " for ", to->name,
                ", no parameter would give the size ", symbol, ".");
  }
  return result;
}

}  // namespace

void TransformLayout(PrimFunc& func, const BlockRef& name, BufferRef ref, const IndexMap& map,
                     const std::optional<IndexMap>& pad_value, bool assume_injective) {
  Step step("transform_layout", name);
  const Block& block = *step.Find(func->body, name).back().As<Block>();
  const std::vector<Access> accesses = step.Accesses(func->body);
  const Buffer buffer = BufferAt(step, accesses, block, ref);
  RequireIndexMap(step, func, map, buffer->shape.size());
  bool is_written = false;
  for (const Access& access : arith::AccessesOf(accesses, buffer)) {
    if (access.is_opaque || access.indices.size() != buffer->shape.size()) {
      step.Refuse(access, " relies on where the other elements are.");
    }
    is_written |= access.is_write;
  }
  if (pad_value) {
    RequireIndexMap(step, func, *pad_value, pad_value->indices.empty() ? 0 : map.results.size());
    if (pad_value->results.size() != 1) step.Refuse("pad_value must give one value.");
  }

  // Nothing ever reads padding, so only the caller can see it.
  const bool pads = pad_value && is_written && !IsAllocated(func->body, buffer);
  const std::optional<std::vector<Expr>> shape = MapShape(map, buffer->shape);
  std::optional<Inverse> inverse;
  if (!shape || pads || !assume_injective) inverse = RequireInverse(step, map, buffer->shape);

  const Buffer moved(buffer->name, buffer->dtype, *shape, buffer->scope);
  PrimFuncNode result = WithParameter(step, func, buffer, moved);
  result.body = Relocate(func->body, buffer, moved, [&](std::vector<Expr> indices) {
    for (Expr& index : indices) index = CastTo(kIndexType, index);
    return map(indices);
  });
  if (pads && !IsInt(inverse->is_padding, 0)) {
    const BlockRef fill = UnusedBlockName(result.body, Text("buffer_", buffer->name, "_padding"));
    result.body = InsertBefore(result.body, {}, {}, FillPadding(fill, moved, *inverse, *pad_value));
  }
  func = result;
}

}  // namespace tvm::schedule
