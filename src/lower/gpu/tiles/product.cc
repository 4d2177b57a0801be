#include "lower/gpu/tiles/product.h"

#include "support/error.h"
#include "tir/op.h"

namespace tvm::lower::tiles {

using tir::Expr;

namespace {

std::optional<Operand> AsOperand(const Expr& factor, const tir::Var& outer, const tir::Var& k) {
  const auto* cast = factor.As<tir::Cast>();
  const auto* load = (cast != nullptr ? cast->value : factor).As<tir::Load>();
  if (load == nullptr || load->indices.size() != 2) return std::nullopt;
  const bool is_transposed = load->indices[1].same_as(outer);
  if (!load->indices[is_transposed ? 1 : 0].same_as(outer) ||
      !load->indices[is_transposed ? 0 : 1].same_as(k))
    return std::nullopt;
  return Operand{load->buffer, is_transposed};
}

}  // namespace

Product::Product(const tir::Tile& tile, const Expr& thread) : share(tile, thread) {
  auto malformed = [&] {
    return InternalError("this is no product of tiles that its threads divide evenly: ", tile.body);
  };
  const auto* loop = share.body.As<tir::For>();
  const auto* store = loop != nullptr ? loop->body.As<tir::Store>() : nullptr;
  const auto* sum = store != nullptr ? store->value.As<tir::Binary>() : nullptr;
  const auto* term = sum != nullptr ? sum->b.As<tir::Binary>() : nullptr;
  if (term == nullptr || !tir::AsInt(loop->extent) || store->buffer->scope != tir::Scope::kFragment)
    throw malformed();
  sums = store->buffer;
  depth = *tir::AsInt(loop->extent);
  for (size_t i = 0; i < operands.size(); ++i) {
    const AxisShare& side = share.axes[i];
    std::optional<Operand> operand = AsOperand(i == 0 ? term->a : term->b, side.var, loop->var);
    if (!operand || !tir::IsInt(side.extent - side.slots() * side.axis.groups * side.axis.lanes, 0))
      throw malformed();
    operands[i] = *operand;
    slots[i] = *tir::AsInt(side.slots());
  }
}

}  // namespace tvm::lower::tiles
