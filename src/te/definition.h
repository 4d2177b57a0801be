#pragma once

#include <optional>
#include <vector>

#include "arith/analyzer.h"
#include "tir/function.h"

namespace tvm::te {

/// A variable that runs over [0, extent).
struct Axis {
  tir::Var var;
  tir::Expr extent;
};

/// Says what each element of one tensor is:
///
///   output[axes] = value                                   without a reducer
///   output[axes] = reducer of value over reduction_axes    with one
struct Stage {
  tir::Buffer output;
  std::vector<tir::Var> axes;  ///< One for each dimension of `output`.
  tir::Expr value;
  std::optional<tir::BinaryOp> reducer{};  ///< kAdd, kMul, kMin, kMax, kAnd or kOr.
  std::vector<Axis> reduction_axes{};
};

/// Tensors in terms of other tensors, with no order of evaluation.
struct Definition {
  std::vector<tir::Buffer> inputs;
  std::vector<Stage> stages;         ///< Each reads only inputs and earlier stages.
  std::vector<tir::Buffer> outputs;  ///< Each is the output of a stage.
};

/// The result of reducing nothing.
tir::Expr IdentityOf(tir::BinaryOp reducer, DataType dtype);

/// The stage's value at `indices`, with its reduction axes left free.
tir::Expr ValueAt(const Stage& stage, const std::vector<tir::Expr>& indices);

/// Spells each `Intrinsic::kLoadOr` as a test of those indices that may be out of bounds.
tir::Expr ExpandPadding(const tir::Expr& expr);
/// Leaves out each test that `analyzer` can prove.
tir::Expr ExpandPadding(const tir::Expr& expr, arith::Analyzer& analyzer);

/// Tells `analyzer` the range of each of the stage's axes.
void BindAxes(const Stage& stage, arith::Analyzer& analyzer);

/// One block for each stage, in a plain loop nest. `params` orders the inputs, the outputs and any
/// scalars, and the other stages are allocated.
tir::PrimFunc CreatePrimFunc(const Definition& definition, std::vector<tir::Param> params);
/// With the inputs and then the outputs as parameters.
tir::PrimFunc CreatePrimFunc(const Definition& definition);

}  // namespace tvm::te
