// Reductions over whole axes.
//
//   sum mean max min prod   (x)     axes: Ints; keepdims: flag. The mean of integers truncates
//   argmax argmin           (x)     axis; keepdims, last: flags. Ties go to the first index, or
//   with
//                                   `last` to the last. NaN counts as the extreme, as in NumPy

#include "ops/families.h"
#include "ops/operands.h"

namespace tvm::ops {
namespace {

/// Divides a tensor's axes into those that a reduction keeps and those that it runs over.
class AxisSplit {
 public:
  AxisSplit(const Shape& input, const Ints& axes, bool keepdims)
      : is_reduced_(input.size()), keepdims_(keepdims) {
    for (int64_t axis : axes) {
      if (axis < 0 || axis >= std::ssize(input) || is_reduced_[axis])
        throw InvalidInput(ListText(axes), " are not distinct axes of ", ListText(input));
      is_reduced_[axis] = true;
    }
    for (size_t axis = 0; axis < input.size(); ++axis) {
      (is_reduced_[axis] ? extents : shape).push_back(input[axis]);
      if (is_reduced_[axis] && keepdims) shape.push_back(1);
    }
  }

  Indices InputIndices(const Indices& output, const Indices& reduction) const {
    Indices indices;
    auto next_output = output.begin();
    auto next_reduction = reduction.begin();
    for (bool is_reduced : is_reduced_) {
      indices.push_back(is_reduced ? *next_reduction++ : *next_output);
      if (!is_reduced || keepdims_) ++next_output;
    }
    return indices;
  }

  Shape shape;    ///< Of the result.
  Shape extents;  ///< Of the reduction.

 private:
  std::vector<bool> is_reduced_;
  bool keepdims_;
};

AxisSplit SplitOf(const Operands& operands) {
  return {operands.input(0)->shape, operands.attributes.Get<Ints>("axes"),
          Flag(operands, "keepdims")};
}

Tensor Reduced(Operands& operands, const std::string& name, BinaryOp reducer,
               const AxisSplit& split) {
  const Tensor& x = operands.input(0);
  if (x->dtype.is_bool()) {
    if (reducer != BinaryOp::kMax && reducer != BinaryOp::kMin)
      throw InvalidInput("it takes numbers, but got bool");
    reducer = reducer == BinaryOp::kMax ? BinaryOp::kOr : BinaryOp::kAnd;
  }
  const auto term = [&](const Indices& i, const Indices& k) {
    return Widened(x(split.InputIndices(i, k)));
  };
  if (split.extents.empty())
    return operands.Compute(name, split.shape, [&](const Indices& i) { return term(i, {}); });
  return operands.Reduce(name, reducer, split.shape, split.extents, term);
}

Operator Reduction(const std::string& name, BinaryOp reducer) {
  return {name, [=](Operands& operands) {
            const Tensor result = Reduced(operands, name, reducer, SplitOf(operands));
            return Narrowed(operands, result, operands.input(0)->dtype);
          }};
}

Tensor DefineMean(Operands& operands) {
  const AxisSplit split = SplitOf(operands);
  const Tensor sum = Reduced(operands, "sum", BinaryOp::kAdd, split);
  const Expr count = tir::CastTo(sum->dtype, tir::Product(split.extents));
  return operands.Compute("mean", split.shape, [&](const Indices& i) {
    return tir::CastTo(operands.input(0)->dtype, tir::MakeBinary(BinaryOp::kDiv, sum(i), count));
  });
}

Operator ArgExtreme(const std::string& name, BinaryOp reducer) {
  return {name, [=](Operands& operands) {
            const Tensor& x = operands.input(0);
            const AxisSplit split(x->shape, {AxisOf(operands, x)}, Flag(operands, "keepdims"));
            const Expr& length = split.extents[0];
            operands.Require(length > 0, "the axis is empty");
            const Tensor extreme = Reduced(operands, "extreme", reducer, split);
            const bool last = Flag(operands, "last");
            const auto candidate = [&](const Indices& i, const Indices& k) {
              const Expr value = Widened(x(split.InputIndices(i, k)));
              Expr matches = tir::Equal(value, extreme(i));
              if (x->dtype.is_floating()) matches = matches || tir::NotEqual(value, value);
              return tir::MakeSelect(matches, k[0], last ? Expr(0) : length - 1);
            };
            return operands.Reduce(name, last ? BinaryOp::kMax : BinaryOp::kMin, split.shape,
                                   split.extents, candidate);
          }};
}

}  // namespace

std::vector<Operator> ReductionOperators() {
  return {
      Reduction("sum", BinaryOp::kAdd),
      Reduction("prod", BinaryOp::kMul),
      Reduction("max", BinaryOp::kMax),
      Reduction("min", BinaryOp::kMin),
      {"mean", DefineMean},
      ArgExtreme("argmax", BinaryOp::kMax),
      ArgExtreme("argmin", BinaryOp::kMin),
  };
}

}  // namespace tvm::ops
