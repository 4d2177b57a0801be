// Operators that write at indices that come from data.
//
//   scatter  (x, indices, updates)    axis; reduction: "none", "add", "mul", "max" or "min";
//                                     from_end: flag, by which an index may be negative;
//                                     sorted: flag, which promises that none decreases on the axis
//            x, with each update combined into it at the update's own position, but along the axis
//            at its index. The indices broadcast to the updates. Updates of one element take
//            effect in their order, so the result does not depend on the threads.
//   shared_scatter    The same, with many tasks for each long line whose indices are sorted.

#include <map>

#include "arith/analyzer.h"
#include "graph/builder.h"
#include "ops/broadcast.h"
#include "ops/families.h"
#include "ops/procedures.h"

namespace tvm::ops {
namespace {

/// One thread takes about as long over this many updates as the two launches that would share them.
constexpr int64_t kLongestShortLine = 256;
/// This many threads keep a large GPU busy.
constexpr int64_t kManyLines = 16384;
/// Repays finding a task's line, and still gives a long line many tasks.
constexpr int64_t kStepsPerPiece = 32;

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

/// What the procedures have in common. A line is all the updates that differ only along the axis.
class Updates {
 public:
  explicit Updates(Operands& operands)
      : operands_(operands),
        indices_(operands.input(1)),
        updates_(operands.input(2)),
        axis_(AxisOf(operands, operands.input(0))),
        result_("scatter", operands.input(0)->dtype, operands.input(0)->shape) {
    ExpectSameDtype(result_, updates_);
    if (!indices_->dtype.is_integer())
      throw InvalidInput("the indices must be integers, but are ", indices_->dtype);
    Expr fits = tir::BoolConst(RankOf(updates_) == RankOf(result_));
    for (int other = 0; other < std::min(RankOf(result_), RankOf(updates_)); ++other)
      if (other != axis_) fits = fits && updates_->shape[other] <= result_->shape[other];
    RequireOfShapes(operands, fits, "updates of shape [] do not fit data of shape []",
                    {updates_->shape, result_->shape});
    RequireBroadcastable(operands, indices_->shape, updates_->shape);
  }

  Shape lines() const { return WithoutAxis(updates_->shape, axis_); }
  const Expr& length() const { return updates_->shape[axis_]; }

  /// Counted from the front.
  Expr PlaceOf(const Indices& line, const Expr& step) const {
    return FromFront(IndexOf(line, step));
  }

  /// The fourth input says so, if there is one.
  Expr IsSorted(const Indices& line, bool otherwise) const {
    if (operands_.inputs.size() < 4) return tir::BoolConst(otherwise);
    const Tensor& flags = operands_.input(3);
    return BroadcastLoad(flags, Replaced(updates_->shape, axis_, 1), WithAxis(line, axis_, 0));
  }

  /// For each line of the indices, whether none is less than the one before it.
  Tensor FindSorted() const {
    const int skipped = RankOf(updates_) - RankOf(indices_);
    const Shape shape = Joined(Shape(skipped, 1), indices_->shape);
    const auto place = [&](const Indices& i, const Expr& step) {
      const Indices at = Part(Replaced(i, axis_, step), skipped, RankOf(updates_));
      return FromFront(tir::CastTo(tir::kIndexType, indices_(at)));
    };
    return operands_.Reduce(
        "sorted", BinaryOp::kAnd, Replaced(shape, axis_, 1), {tir::Max(shape[axis_] - 1, 0)},
        [&](const Indices& i, const Indices& k) { return place(i, k[0]) <= place(i, k[0] + 1); });
  }

  void Apply(tir::Builder& code, const Indices& line, const Expr& step) const {
    const Expr& extent = result_->shape[axis_];
    const Expr index = code.Bind("index", IndexOf(line, step));
    const Expr lowest = Flag(operands_, "from_end") ? -extent : Expr(0);
    code.Assert(index >= lowest && index < extent, "index {} is out of range for a size of {}",
                {index, extent});
    const Indices target = WithAxis(line, axis_, FromFront(index));
    const std::string& reduction = operands_.attributes.Get<std::string>("reduction");
    const Expr update = updates_(WithAxis(line, axis_, step));
    code.Store(result_, target, Combined(reduction, result_(target), update));
  }

  Procedure Finish(tir::Builder& code) const {
    Procedure procedure =
        FinishProcedure({operands_.inputs.begin() + 1, operands_.inputs.end()}, {result_}, code);
    procedure.updates_in_place = true;
    return procedure;
  }

 private:
  Expr IndexOf(const Indices& line, const Expr& step) const {
    return tir::CastTo(tir::kIndexType,
                       BroadcastLoad(indices_, updates_->shape, WithAxis(line, axis_, step)));
  }
  Expr FromFront(const Expr& index) const {
    return tir::MakeSelect(index < 0, index + result_->shape[axis_], index);
  }

  Operands& operands_;
  Tensor indices_;
  Tensor updates_;
  int axis_;
  Tensor result_;
};

/// A task for each line that is not sorted.
Procedure ScatterLines(Operands& operands) {
  const Updates updates(operands);
  tir::Builder code;
  code.Parallel("line", tir::Product(updates.lines()), [&](const Expr& number) {
    const Indices line = tir::Unflatten(number, updates.lines());
    code.If(!updates.IsSorted(line, false), [&] {
      code.Serial("step", updates.length(),
                  [&](const Expr& step) { updates.Apply(code, line, step); });
    });
  });
  return updates.Finish(code);
}

/// A task for each piece of each sorted line. There the updates of one element are neighbours, and
/// all of them go to the task that has the first.
Procedure ScatterPieces(Operands& operands) {
  const Updates updates(operands);
  const Expr& length = updates.length();
  const Shape tasks = Joined({tir::CeilDiv(length, kStepsPerPiece)}, updates.lines());
  tir::Builder code;
  code.Parallel("task", tir::Product(tasks), [&](const Expr& number) {
    const Indices task = tir::Unflatten(number, tasks);
    const Indices line = WithoutAxis(task, 0);
    const auto repeats = [&](const Expr& step) {
      const Expr same = tir::Equal(updates.PlaceOf(line, step - 1), updates.PlaceOf(line, step));
      return tir::IfThenElse(0 < step && step < length, same, tir::BoolConst(false));
    };
    code.If(updates.IsSorted(line, true), [&] {
      const Expr end = code.Bind("end", tir::Min((task[0] + 1) * kStepsPerPiece, length));
      const Tensor cursor = code.Allocate("cursor", tir::kIndexType, {});
      const Expr step = cursor({});
      code.Store(cursor, {}, task[0] * kStepsPerPiece);
      code.While(step < end && repeats(step), [&] { code.Store(cursor, {}, step + 1); });
      code.If(step < end, [&] {
        code.While(step < end || repeats(step), [&] {
          updates.Apply(code, line, step);
          code.Store(cursor, {}, step + 1);
        });
      });
    });
  });
  return updates.Finish(code);
}

Tensor DefineSorted(Operands& operands) { return Updates(operands).FindSorted(); }

const Operator kLines{.name = "scatter", .procedure = ScatterLines};
const Operator kPieces{.name = "scatter_sorted", .procedure = ScatterPieces};
const Operator kSorted{"is_sorted", DefineSorted};

bool LinesAreTasksEnough(const Shape& updates, int64_t axis) {
  if (axis < 0 || axis >= std::ssize(updates)) return true;
  const Expr lines = tir::Product(WithoutAxis(updates, static_cast<int>(axis)));
  return arith::CanProve(updates[axis] <= kLongestShortLine) ||
         arith::CanProve(lines >= kManyLines);
}

std::vector<graph::Value> SharedScatter(graph::Builder& builder,
                                        const std::vector<graph::Value>& inputs,
                                        const Attributes& attributes) {
  ExpectLength("its list of inputs", inputs.size(), 3);
  if (LinesAreTasksEnough(inputs[2].shape(), attributes.Get<int64_t>("axis")))
    return builder.EmitAll(kLines, inputs, attributes);
  if (attributes.GetOr<int64_t>("sorted", 0) != 0)
    return builder.EmitAll(kPieces, inputs, attributes);
  std::vector<graph::Value> operands = inputs;
  operands.push_back(builder.Emit(kSorted, inputs, attributes));
  operands[0] = builder.Emit(kPieces, operands, attributes);
  return builder.EmitAll(kLines, operands, attributes);
}

}  // namespace

std::vector<Operator> ScatterOperators() {
  return {kLines, {.name = "shared_scatter", .compose = SharedScatter}};
}

}  // namespace tvm::ops
