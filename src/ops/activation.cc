// Activations and other formulas, each one stage. Their parameters are doubles, named as in ONNX.
//
//   log1p expm1                                         (x)
//   relu sigmoid softplus softsign mish hard_swish      (x)
//   leaky_relu elu celu thresholded_relu swish          (x)     alpha
//   selu           (x)          alpha, gamma
//   hard_sigmoid   (x)          alpha, beta
//   shrink         (x)          lambd, bias
//   gelu           (x)          approximate: flag
//   prelu          (x, slope)   the slope broadcasts to x

#include <numbers>

#include "ops/broadcast.h"
#include "ops/families.h"

namespace tvm::ops {
namespace {

using tir::Intrinsic;
using tir::MakeSelect;

Expr Exp(const Expr& x) { return tir::MakeCall(Intrinsic::kExp, {x}); }
Expr Log(const Expr& x) { return tir::MakeCall(Intrinsic::kLog, {x}); }
Expr Tanh(const Expr& x) { return tir::MakeCall(Intrinsic::kTanh, {x}); }
Expr Abs(const Expr& x) { return tir::MakeCall(Intrinsic::kAbs, {x}); }

Expr Parameter(const Expr& x, const Attributes& attributes, const char* name) {
  return Like(x, attributes.Get<double>(name));
}

Expr Logistic(const Expr& x) { return Like(x, 1) / (Like(x, 1) + Exp(-x)); }

Expr ClampToUnit(const Expr& x) { return tir::Min(tir::Max(x, Like(x, 0)), Like(x, 1)); }

/// log(1 + x), with Goldberg's correction for the digits of x that the sum drops.
Expr LogOfOnePlus(const Expr& x, const Attributes&) {
  const Expr one = Like(x, 1);
  const Expr sum = one + x;
  return MakeSelect(tir::Equal(sum, one) || tir::Equal(x, tir::Highest(x.dtype())), x,
                    Log(sum) * (x / (sum - one)));
}

/// exp(x) - 1, with Kahan's correction near 0, where the subtraction cancels.
Expr ExpMinusOne(const Expr& x, const Attributes&) {
  const Expr one = Like(x, 1);
  const Expr power = Exp(x);
  const Expr near_zero = MakeSelect(tir::Equal(power, one), x, (power - one) * (x / Log(power)));
  return MakeSelect(Abs(x) < one, near_zero, power - one);
}

Expr Sigmoid(const Expr& x, const Attributes&) { return Logistic(x); }

Expr Softplus(const Expr& x, const Attributes& attributes) {
  return tir::Max(x, Like(x, 0)) + LogOfOnePlus(Exp(-Abs(x)), attributes);
}

Expr Softsign(const Expr& x, const Attributes&) { return x / (Like(x, 1) + Abs(x)); }

Expr Mish(const Expr& x, const Attributes& attributes) { return x * Tanh(Softplus(x, attributes)); }

Expr Swish(const Expr& x, const Attributes& attributes) {
  return x * Logistic(x * Parameter(x, attributes, "alpha"));
}

Expr HardSigmoid(const Expr& x, const Attributes& attributes) {
  return ClampToUnit(x * Parameter(x, attributes, "alpha") + Parameter(x, attributes, "beta"));
}

Expr HardSwish(const Expr& x, const Attributes&) {
  return x * ClampToUnit(x * Like(x, 1.0 / 6) + Like(x, 0.5));
}

Expr LeakyRelu(const Expr& x, const Attributes& attributes) {
  return MakeSelect(x < Like(x, 0), x * Parameter(x, attributes, "alpha"), x);
}

Expr ThresholdedRelu(const Expr& x, const Attributes& attributes) {
  return MakeSelect(x > Parameter(x, attributes, "alpha"), x, Like(x, 0));
}

Expr Elu(const Expr& x, const Attributes& attributes) {
  return MakeSelect(x < Like(x, 0), (Exp(x) - Like(x, 1)) * Parameter(x, attributes, "alpha"), x);
}

Expr Selu(const Expr& x, const Attributes& attributes) {
  return Elu(x, attributes) * Parameter(x, attributes, "gamma");
}

Expr Celu(const Expr& x, const Attributes& attributes) {
  const Expr alpha = Parameter(x, attributes, "alpha");
  return MakeSelect(x < Like(x, 0), (Exp(x / alpha) - Like(x, 1)) * alpha, x);
}

Expr Shrink(const Expr& x, const Attributes& attributes) {
  const Expr limit = Parameter(x, attributes, "lambd");
  const Expr bias = Parameter(x, attributes, "bias");
  return MakeSelect(x < -limit, x + bias, MakeSelect(x > limit, x - bias, Like(x, 0)));
}

Expr Gelu(const Expr& x, const Attributes& attributes) {
  constexpr double kCubicCoefficient = 0.044715;  // From Hendrycks and Gimpel's approximation.
  constexpr double kScale = std::numbers::sqrt2 * std::numbers::inv_sqrtpi;
  const Expr gate =
      attributes.GetOr<int64_t>("approximate", 0) != 0
          ? Tanh(x * (Like(x, kScale) + Like(x, kScale * kCubicCoefficient) * (x * x)))
          : tir::MakeCall(Intrinsic::kErf, {x * Like(x, 1 / std::numbers::sqrt2)});
  return x * Like(x, 0.5) * (gate + Like(x, 1));
}

Operator Activation(const std::string& name, Expr (*rule)(const Expr&, const Attributes&)) {
  return {name, [=](Operands& operands) {
            const Tensor& x = operands.input(0);
            ExpectFloating(x);
            return operands.Compute(name, x->shape, [&](const Indices& i) {
              return tir::CastTo(x->dtype, rule(Widened(x(i)), operands.attributes));
            });
          }};
}

Tensor DefineRelu(Operands& operands) {
  const Tensor& x = operands.input(0);
  return operands.Compute(
      "relu", x->shape, [&](const Indices& i) { return tir::Max(x(i), tir::Const(x->dtype, 0)); });
}

Tensor DefinePrelu(Operands& operands) {
  const Tensor& x = operands.input(0);
  const Tensor& slope = operands.input(1);
  ExpectSameDtype(x, slope);
  RequireBroadcastable(operands, slope->shape, x->shape);
  return operands.Compute("prelu", x->shape, [&](const Indices& i) {
    return MakeSelect(x(i) < tir::Const(x->dtype, 0), x(i) * BroadcastLoad(slope, x->shape, i),
                      x(i));
  });
}

}  // namespace

std::vector<Operator> ActivationOperators() {
  return {
      {"relu", DefineRelu},
      {"prelu", DefinePrelu},
      Activation("log1p", LogOfOnePlus),
      Activation("expm1", ExpMinusOne),
      Activation("sigmoid", Sigmoid),
      Activation("softplus", Softplus),
      Activation("softsign", Softsign),
      Activation("mish", Mish),
      Activation("swish", Swish),
      Activation("hard_sigmoid", HardSigmoid),
      Activation("hard_swish", HardSwish),
      Activation("leaky_relu", LeakyRelu),
      Activation("thresholded_relu", ThresholdedRelu),
      Activation("elu", Elu),
      Activation("selu", Selu),
      Activation("celu", Celu),
      Activation("shrink", Shrink),
      Activation("gelu", Gelu),
  };
}

}  // namespace tvm::ops
