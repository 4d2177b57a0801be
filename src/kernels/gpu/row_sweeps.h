#pragma once

#include <optional>
#include <vector>

#include "kernels/row_program.h"

namespace tvm::kernels::gpu {

/// Reduces a row to one number.
struct Reduction {
  tir::Var total;  ///< Stands for that number from here on.
  tir::BinaryOp reducer;
  std::vector<te::Axis> axes;
  tir::Expr term;
};

/// A row program that keeps nothing but a few numbers for a row, whatever its length. Each sweep
/// computes the elements that it needs anew, from memory that the first has brought into the cache.
/// In every list of axes the last is the one along which neighbouring threads should lie.
struct RowSweeps {
  std::vector<te::Axis> rows;
  std::vector<Reduction> reductions;
  /// The last sweep stores `value` at the element that the load `destination` names.
  std::vector<te::Axis> axes;
  tir::Expr value;
  tir::Expr destination;
};

/// For a program of reductions and then a last stage. Fails if a reduction gives a row several
/// numbers.
std::optional<RowSweeps> AsRowSweeps(const RowProgram& program);

/// With the neighbours in each list of axes merged where they can be.
RowSweeps WithMergedAxes(RowSweeps sweeps);

}  // namespace tvm::kernels::gpu
