// Operators that rescale by statistics. A stage of statistics has only the axes that it keeps.
//
//   softmax batch_norm layer_norm       as in ops.h
//   log_softmax          (x)            axis
//   rms_norm             (x, scale)     axis: the first normalized one; epsilon
//   local_response_norm  (x)            size; alpha, beta, bias: doubles

#include "ops/broadcast.h"
#include "ops/families.h"

namespace tvm::ops {
namespace {

using tir::Intrinsic;

Expr Sqrt(const Expr& x) { return tir::MakeCall(Intrinsic::kSqrt, {x}); }

Expr PlusEpsilon(const Operands& operands, const Expr& x) {
  return x + Like(x, operands.attributes.Get<double>("epsilon"));
}

Tensor DefineSoftmax(Operands& operands, bool take_log) {
  const Tensor& x = operands.input(0);
  ExpectFloating(x);
  const int axis = AxisOf(operands, x);
  const auto over_axis = [&](const char* name, BinaryOp reducer, const auto& term) {
    return operands.Reduce(name, reducer, WithoutAxis(x->shape, axis), {x->shape[axis]},
                           [&](const Indices& row, const Indices& k) {
                             return Widened(term(WithAxis(row, axis, k[0])));
                           });
  };
  const Tensor largest = over_axis("largest", BinaryOp::kMax, x);
  const auto shifted = [&](const Indices& i) {
    return Widened(x(i)) - largest(WithoutAxis(i, axis));
  };
  if (!take_log) {
    const Tensor exponential = operands.Compute("exponential", x->shape, [&](const Indices& i) {
      return tir::MakeCall(Intrinsic::kExp, {shifted(i)});
    });
    const Tensor sum = over_axis("sum", BinaryOp::kAdd, exponential);
    return operands.Compute("softmax", x->shape, [&](const Indices& i) {
      return tir::CastTo(x->dtype, exponential(i) / sum(WithoutAxis(i, axis)));
    });
  }
  // Each maximum adds exactly 1 to the sum, beside which the other terms would lose their digits.
  const Expr zero = tir::Const(largest->dtype, 0);
  const Expr one = tir::Const(largest->dtype, 1);
  const Tensor maxima = over_axis("maxima", BinaryOp::kAdd, [&](const Indices& i) {
    return tir::MakeSelect(tir::Equal(shifted(i), zero), one, zero);
  });
  const Tensor others = over_axis("others", BinaryOp::kAdd, [&](const Indices& i) {
    return tir::MakeSelect(tir::Equal(shifted(i), zero), zero,
                           tir::MakeCall(Intrinsic::kExp, {shifted(i)}));
  });
  const Tensor log_sum = operands.Compute("log_sum", largest->shape, [&](const Indices& row) {
    const Expr sum = maxima(row) + others(row);
    const Expr dropped = others(row) - (sum - maxima(row));
    return tir::MakeCall(Intrinsic::kLog, {sum}) + dropped / sum;
  });
  return operands.Compute("log_softmax", x->shape, [&](const Indices& i) {
    return tir::CastTo(x->dtype, shifted(i) - log_sum(WithoutAxis(i, axis)));
  });
}

/// Without `centered` the mean is taken as zero, and there is no bias.
Tensor DefineLayerNorm(Operands& operands, bool centered) {
  const Tensor& x = operands.input(0);
  ExpectFloating(x);
  const int axis = AxisOf(operands, x);
  const Shape rows = Part(x->shape, 0, axis);
  const Shape columns = Part(x->shape, axis, RankOf(x));
  const auto average = [&](const Expr& sum) {
    return sum / tir::CastTo(sum.dtype(), tir::Product(columns));
  };

  Tensor mean;
  if (centered) {
    const Tensor sum = operands.Reduce(
        "sum", BinaryOp::kAdd, rows, columns,
        [&](const Indices& row, const Indices& k) { return Widened(x(Joined(row, k))); });
    mean = operands.Compute("mean", rows, [&](const Indices& row) { return average(sum(row)); });
  }
  const auto deviation = [&](const Indices& i) {
    return centered ? Widened(x(i)) - mean(Part(i, 0, axis)) : Widened(x(i));
  };
  const Tensor squares = operands.Reduce("squares", BinaryOp::kAdd, rows, columns,
                                         [&](const Indices& row, const Indices& k) {
                                           const Expr value = deviation(Joined(row, k));
                                           return value * value;
                                         });
  const Tensor inverse = operands.Compute("inverse_deviation", rows, [&](const Indices& row) {
    return tir::Const(squares->dtype, 1) / Sqrt(PlusEpsilon(operands, average(squares(row))));
  });
  const auto parameter = [&](size_t number, const Indices& i) {
    const Tensor& tensor = operands.input(number);
    RequireBroadcastable(operands, tensor->shape, x->shape);
    return tir::CastTo(inverse->dtype, BroadcastLoad(tensor, x->shape, i));
  };
  return operands.Compute(centered ? "layer_norm" : "rms_norm", x->shape, [&](const Indices& i) {
    const Expr scaled = deviation(i) * inverse(Part(i, 0, axis)) * parameter(1, i);
    return tir::CastTo(x->dtype, centered ? scaled + parameter(2, i) : scaled);
  });
}

Tensor DefineBatchNorm(Operands& operands) {
  const Tensor& x = operands.input(0);
  ExpectFloating(x);
  ExpectRankAtLeast(x, 2);
  return operands.Compute("batch_norm", x->shape, [&](const Indices& i) {
    const Expr value = Widened(x(i));
    const auto of_channel = [&](size_t number) {
      const Tensor& tensor = operands.input(number);
      RequireOfShapes(
          operands,
          RankOf(tensor) == 1 ? tir::Equal(tensor->shape[0], x->shape[1]) : tir::BoolConst(false),
          "a parameter of shape [] is not one number for each channel of []",
          {tensor->shape, x->shape});
      return tir::CastTo(value.dtype(), tensor({i[1]}));
    };
    const Expr scale = of_channel(1);
    const Expr bias = of_channel(2);
    const Expr mean = of_channel(3);
    const Expr factor = scale / Sqrt(PlusEpsilon(operands, of_channel(4)));
    return tir::CastTo(x->dtype, (value - mean) * factor + bias);
  });
}

Tensor DefineLocalResponseNorm(Operands& operands) {
  const Tensor& x = operands.input(0);
  ExpectFloating(x);
  ExpectRankAtLeast(x, 2);
  const Attributes& attributes = operands.attributes;
  const int64_t size = attributes.Get<int64_t>("size");
  if (size < 1) throw InvalidInput("the window has the size ", size);
  const Tensor squares = operands.Reduce(
      "squares", BinaryOp::kAdd, x->shape, {size}, [&](const Indices& i, const Indices& k) {
        const Indices source = Replaced(i, 1, i[1] + k[0] - (size - 1) / 2);
        const Expr value = Widened(te::LoadOr(x, source, tir::Const(x->dtype, 0)));
        return value * value;
      });
  return operands.Compute("local_response_norm", x->shape, [&](const Indices& i) {
    const Expr sum = squares(i);
    const Expr base = Like(sum, attributes.Get<double>("bias")) +
                      Like(sum, attributes.Get<double>("alpha") / static_cast<double>(size)) * sum;
    const Expr divisor =
        tir::MakeCall(Intrinsic::kPow, {base, Like(sum, attributes.Get<double>("beta"))});
    return tir::CastTo(x->dtype, Widened(x(i)) / divisor);
  });
}

}  // namespace

std::vector<Operator> NormalizationOperators() {
  return {
      {"softmax", [](Operands& operands) { return DefineSoftmax(operands, false); }},
      {"log_softmax", [](Operands& operands) { return DefineSoftmax(operands, true); }},
      {"layer_norm", [](Operands& operands) { return DefineLayerNorm(operands, true); }},
      {"rms_norm", [](Operands& operands) { return DefineLayerNorm(operands, false); }},
      {"batch_norm", DefineBatchNorm},
      {"local_response_norm", DefineLocalResponseNorm},
  };
}

}  // namespace tvm::ops
