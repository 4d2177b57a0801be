#include "lower/gpu/tiles/multiply.h"

#include <numeric>

#include "lower/gpu/tiles/tensor_cores.h"
#include "support/error.h"
#include "tir/op.h"

namespace tvm::lower::tiles {

using tir::Expr;

namespace {

/// Operands are read this deep at a time: a vector of float32, and few enough registers.
constexpr int64_t kSliceDepth = 4;

/// The thread's part of one operand over a slice of the depth, as [slot, k], read in vectors along
/// whichever axis is contiguous.
tir::Buffer LoadSlice(tir::Builder& code, const Product& product, size_t side, const Expr& first,
                      int64_t depth) {
  const Operand& operand = product.operands[side];
  const AxisShare& share = product.share.axes[side];
  const int64_t slots = product.slots[side];
  const int64_t run = share.axis.run;
  const DataType dtype = operand.buffer->dtype;
  const bool is_transposed = operand.is_transposed;
  tir::Buffer loaded = code.Allocate("loaded", dtype, {slots * depth});
  auto load = [&](const Expr& slot, const Expr& k) {
    code.Store(loaded, {is_transposed ? k * slots + slot : slot * depth + k},
               operand.At(share.Position(slot), first + k));
  };
  if (is_transposed) {
    code.Unrolled("k", depth, [&](const Expr& k) {
      code.Unrolled("repeat", slots / run, [&](const Expr& repeat) {
        code.Vectorized("element", run, [&](const Expr& i) { load(repeat * run + i, k); });
      });
    });
  } else {
    code.Unrolled("slot", slots, [&](const Expr& slot) {
      code.Vectorized("k", depth, [&](const Expr& k) { load(slot, k); });
    });
  }
  return loaded;
}

tir::Stmt MultiplyInRegisters(const Product& product, BlockContext& block) {
  for (const Operand& operand : product.operands) {
    if (operand.buffer->scope != tir::Scope::kShared)
      throw InternalError("without tensor cores, ", operand.buffer->name, " must be shared");
    if (!operand.is_transposed) block.swizzles[operand.buffer] = {};
  }
  const tir::Buffer sums = block.fragments.RegistersOf(product.sums);
  const int64_t depth = std::gcd(product.depth, kSliceDepth);
  tir::Builder code;
  code.Serial("slice", product.depth / depth, [&](const Expr& slice) {
    const std::array loaded{LoadSlice(code, product, 0, slice * depth, depth),
                            LoadSlice(code, product, 1, slice * depth, depth)};
    code.Unrolled("k", depth, [&](const Expr& k) {
      auto factor = [&](size_t side, const Expr& slot) {
        bool is_transposed = product.operands[side].is_transposed;
        Expr index = is_transposed ? k * product.slots[side] + slot : slot * depth + k;
        return tir::CastTo(sums->dtype, loaded[side]({index}));
      };
      code.Unrolled("row", product.slots[0], [&](const Expr& row) {
        code.Unrolled("column", product.slots[1], [&](const Expr& column) {
          Expr index = block.fragments.IndexOf(product.sums, {row, column});
          code.Store(sums, {index}, tir::MulAdd(factor(0, row), factor(1, column), sums({index})));
        });
      });
    });
  });
  return code.Finish();
}

}  // namespace

tir::Stmt LowerMultiply(const tir::Tile& tile, BlockContext& block) {
  Product product(tile, block.thread);
  return FitsTensorCores(product, block.gpu) ? MultiplyOnTensorCores(product, block)
                                             : MultiplyInRegisters(product, block);
}

}  // namespace tvm::lower::tiles
