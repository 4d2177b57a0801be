#pragma once

#include <string>
#include <vector>

#include "kernels/draft.h"
#include "kernels/gpu/tiles.h"
#include "target/target.h"

namespace tvm::kernels::gpu {

/// The size of an operand's tile, or the position of one among the others.
template <typename T>
struct OuterAndDepth {
  T outer;
  T depth;
};

/// One factor of a batch of matrix products, and how its tiles reach shared memory. Its outer axis
/// is the product's rows or its columns, and its depth is what is summed over.
///
/// A tile lies in shared memory as it does in global memory, so that it is copied in vectors as
/// wide as alignment allows. What it has beyond the matrix is zeros.
class Operand {
 public:
  /// `value` is over the axes. A conversion that widens it is left to the product.
  Operand(const tir::Expr& value, std::vector<te::Axis> batch, te::Axis outer, te::Axis depth);

  DataType dtype() const { return value_.dtype(); }
  const tir::Expr& value() const { return value_; }
  /// Whether neighbours in memory differ along the outer axis.
  bool is_transposed() const { return is_transposed_; }
  /// How many neighbours are loaded at once.
  int64_t run() const { return run_; }

  /// The same matrix, rearranged ahead of time so that each tile is contiguous and whole.
  Operand Packed(Draft& draft, const Computation& computation, OuterAndDepth<int64_t> size,
                 bool transposed) const;

  tir::Buffer AllocateTile(tir::Builder& code, const std::string& name,
                           OuterAndDepth<int64_t> size) const;
  /// Fills `tile`, in the matrix of the batch at `point`, with all of the block's threads.
  void CopyTile(tir::Builder& code, const tir::Buffer& tile, int64_t threads, tir::VarMap point,
                const OuterAndDepth<tir::Expr>& position) const;
  tir::Expr At(const tir::Buffer& tile, const tir::Expr& outer, const tir::Expr& k) const;

 private:
  int64_t WidestRun(const te::Axis& axis) const;

  tir::Expr value_;
  std::vector<te::Axis> batch_;
  te::Axis outer_;
  te::Axis depth_;
  bool is_transposed_;
  int64_t run_;
};

/// Whether tensor cores multiply these into sums of this type.
bool UsesTensorCores(const Operand& left, const Operand& right, DataType sums,
                     const target::GpuFacts& gpu);

/// Whether element `offset` of tile number `tile` lies in [0, extent). Where runs of `run` are
/// never cut, it is the same condition for a whole run.
tir::Expr IsWithin(const tir::Expr& extent, const tir::Expr& tile, int64_t size,
                   const tir::Expr& offset, int64_t run = 1);

}  // namespace tvm::kernels::gpu
