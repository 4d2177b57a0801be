// Operators that write at indices that come from data.
//
//   scatter  (x, indices, updates)    axis; reduction: "none", "add", "mul", "max" or "min";
//                                     from_end: flag, by which an index may be negative
//            x, with each update combined into it at the update's own position, but along the axis
//            at its index. The indices broadcast to the updates. Updates of one element take
//            effect in their order, so the result does not depend on the threads.

#include <map>

#include "ops/broadcast.h"
#include "ops/families.h"
#include "ops/procedures.h"

namespace tvm::ops {
namespace {

Expr Combined(const std::string& reduction, const Expr& old, const Expr& update) {
  if (reduction == "none") return update;
  // On bools they are logical.
  static const std::map<std::string, std::pair<BinaryOp, BinaryOp>> kReducers{
      {"add", {BinaryOp::kAdd, BinaryOp::kOr}},
      {"mul", {BinaryOp::kMul, BinaryOp::kAnd}},
      {"max", {BinaryOp::kMax, BinaryOp::kOr}},
      {"min", {BinaryOp::kMin, BinaryOp::kAnd}}};
  const auto entry = kReducers.find(reduction);
  if (entry == kReducers.end()) throw InvalidInput("there is no reduction \"", reduction, "\"");
  const BinaryOp reducer = old.dtype().is_bool() ? entry->second.second : entry->second.first;
  return tir::CastTo(old.dtype(), tir::MakeBinary(reducer, Widened(old), Widened(update)));
}

Procedure Scatter(Operands& operands) {
  const Tensor& x = operands.input(0);
  const Tensor& indices = operands.input(1);
  const Tensor& updates = operands.input(2);
  const int axis = AxisOf(operands, x);
  ExpectSameDtype(x, updates);
  if (!indices->dtype.is_integer())
    throw InvalidInput("the indices must be integers, but are ", indices->dtype);
  Expr fits = tir::BoolConst(RankOf(updates) == RankOf(x));
  for (int other = 0; other < std::min(RankOf(x), RankOf(updates)); ++other)
    if (other != axis) fits = fits && updates->shape[other] <= x->shape[other];
  RequireOfShapes(operands, fits, "updates of shape [] do not fit data of shape []",
                  {updates->shape, x->shape});
  RequireBroadcastable(operands, indices->shape, updates->shape);

  const std::string& reduction = operands.attributes.Get<std::string>("reduction");
  const Expr& extent = x->shape[axis];
  const Expr lowest = Flag(operands, "from_end") ? -extent : Expr(0);
  const Tensor result("scatter", x->dtype, x->shape);
  tir::Builder code;
  ForEachLine(code, updates->shape, axis, [&](const Indices& line) {
    code.Serial("step", updates->shape[axis], [&](const Expr& step) {
      const Indices source = WithAxis(line, axis, step);
      const Expr index = code.Bind(
          "index", tir::CastTo(tir::kIndexType, BroadcastLoad(indices, updates->shape, source)));
      code.Assert(index >= lowest && index < extent, "index {} is out of range for a size of {}",
                  {index, extent});
      const Indices target =
          WithAxis(line, axis, tir::MakeSelect(index < 0, index + extent, index));
      code.Store(result, target, Combined(reduction, result(target), updates(source)));
    });
  });
  Procedure procedure = FinishProcedure({indices, updates}, {result}, code);
  procedure.updates_in_place = true;
  return procedure;
}

}  // namespace

std::vector<Operator> ScatterOperators() { return {{.name = "scatter", .procedure = Scatter}}; }

}  // namespace tvm::ops
