// Both instructions work on matrices of 8 rows of 16 bytes, of which lane l holds the 4 bytes
// number l % 4 of row l / 4. The rows run along the outer axis and the bytes along the depth.
// One `mma.sync` is two matrices deep. By "Matrix Fragments for mma.m16n8k16" and "m16n8k8" in the
// PTX manual, its registers hold these, as (outer, depth):
//
//   left:  (0, 0) (1, 0) (0, 1) (1, 1)        right: (0, 0) (0, 1)

#include "lower/gpu/tiles/tensor_cores.h"

#include "tir/op.h"

namespace tvm::lower::tiles {

using tir::Expr;

namespace {

constexpr int64_t kMatrixRows = 8;
constexpr int64_t kMatrixRowBytes = 16;
constexpr int64_t kWarpSize = 32;

bool IsHalf(DataType dtype) { return dtype.is_floating() && dtype.bits() == 16; }

class TensorCoreWriter {
 public:
  TensorCoreWriter(const Product& product, BlockContext& block)
      : product_(product),
        block_(block),
        dtype_(product.operands[0].buffer->dtype),
        width_(kMatrixRowBytes / dtype_.bytes()),
        lane_(block.thread % kWarpSize) {}

  tir::Stmt Write() {
    code_.Unrolled("slice", product_.depth / (2 * width_), [&](const Expr& slice) {
      const tir::Buffer& left = product_.operands[0].buffer;
      const bool is_held = left->scope == tir::Scope::kFragment;
      tir::Buffer lefts = is_held ? block_.fragments.RegistersOf(left) : Load(0, slice);
      tir::Buffer rights = Load(1, slice);
      tir::Buffer sums = block_.fragments.RegistersOf(product_.sums);
      code_.Unrolled("row", product_.slots[0] / 2, [&](const Expr& row) {
        Expr at_left =
            is_held ? block_.fragments.IndexOf(left, {row * 2, slice * 4}) : row * width_;
        code_.Unrolled("column", product_.slots[1] / 2, [&](const Expr& column) {
          Expr at_sums = block_.fragments.IndexOf(product_.sums, {row * 2, column * 2});
          code_.Instruction(tir::InstructionOp::kMultiplyMatrices,
                            {tir::AddressOf(sums({at_sums})), tir::AddressOf(lefts({at_left})),
                             tir::AddressOf(rights({column * (width_ / 2)}))});
        });
      });
    });
    return code_.Finish();
  }

 private:
  /// Where on the outer axis row `row` of the warp's matrix number `matrix` lies. A row of the
  /// right operand makes a column of the sums, which lane `row / 2` of each four holds.
  Expr Outer(size_t side, const Expr& matrix, const Expr& row) const {
    const AxisShare& share = product_.share.axes[side];
    return side == 0 ? share.Position(matrix, row) : share.Position(matrix * 2 + row % 2, row / 2);
  }

  /// The warp's part of an operand over one slice of the depth, four matrices at a time.
  tir::Buffer Load(size_t side, const Expr& slice) {
    const Operand& operand = product_.operands[side];
    const int64_t pairs = product_.slots[side] / (side == 0 ? 2 : 4);
    // `ldmatrix` can only transpose 16-bit elements.
    const bool by_element = operand.is_transposed && !IsHalf(dtype_);
    block_.swizzles[operand.buffer] = {
        .chunk_bytes = by_element ? kMatrixRows * dtype_.bytes() : kMatrixRowBytes,
        .pair_stride = side == 0 || operand.is_transposed ? 2 : product_.share.axes[1].axis.run};

    tir::Buffer registers =
        code_.Allocate(side == 0 ? "lefts" : "rights", dtype_, {pairs * width_});
    code_.Unrolled("pair", pairs, [&](const Expr& pair) {
      auto element = [&](const Expr& matrix, const Expr& row, const Expr& k) {
        Expr outer = side == 0 ? matrix % 2 : matrix / 2;
        Expr deep = side == 0 ? matrix / 2 : matrix % 2;
        return operand.At(Outer(side, pair * 2 + outer, row), (slice * 2 + deep) * width_ + k);
      };
      if (by_element) {
        code_.Unrolled("matrix", 4, [&](const Expr& matrix) {
          code_.Store(registers, {pair * width_ + matrix}, element(matrix, lane_ / 4, lane_ % 4));
        });
        return;
      }
      // Each lane names one row, as it lies in memory, of one of the matrices.
      Expr matrix = lane_ / kMatrixRows;
      Expr row = lane_ % kMatrixRows;
      Expr first = operand.is_transposed ? element(matrix, 0, row) : element(matrix, row, 0);
      code_.Instruction(tir::InstructionOp::kLoadMatrices,
                        {tir::AddressOf(registers({pair * width_})), tir::AddressOf(first),
                         tir::BoolConst(operand.is_transposed)});
    });
    return registers;
  }

  const Product& product_;
  BlockContext& block_;
  DataType dtype_;
  int64_t width_;  ///< The elements in a matrix's row, and in a lane's part of four matrices.
  Expr lane_;
  tir::Builder code_;
};

}  // namespace

bool FitsTensorCores(const Product& product, const target::GpuFacts& gpu) {
  const auto& [rows, columns] = product.share.axes;
  const auto& [left, right] = product.operands;
  const DataType dtype = left.buffer->dtype;
  const bool has_types = product.sums->dtype == DataType::Float(32) &&
                         right.buffer->dtype == dtype &&
                         (IsHalf(dtype) || (gpu.allows_tf32 && dtype == DataType::Float(32)));
  const bool has_shape = IsTensorCoreLayout({rows.axis, columns.axis}) &&
                         product.slots[0] % 2 == 0 && product.slots[1] % 4 == 0 &&
                         product.depth * dtype.bytes() % (2 * kMatrixRowBytes) == 0;
  const bool in_pairs = columns.axis.run == 2;
  const bool reaches_left =
      left.buffer->scope == tir::Scope::kShared ||
      (IsHalf(dtype) && !left.is_transposed && in_pairs && columns.axis.groups == 1);
  const bool reaches_right =
      right.buffer->scope == tir::Scope::kShared && (in_pairs || !right.is_transposed);
  return gpu.has_tensor_cores && has_types && has_shape && reaches_left && reaches_right;
}

tir::Stmt MultiplyOnTensorCores(const Product& product, BlockContext& block) {
  return TensorCoreWriter(product, block).Write();
}

}  // namespace tvm::lower::tiles
