// Arithmetic, comparison and logic. Binary operators broadcast, and take one dtype.
//
//   divide truncates integers, and floor_divide rounds down
//   mod has the sign of the dividend, and floor_mod that of the divisor
//   and or xor not         logical on bool, and bitwise on integers
//   is_inf     (x)         positive, negative: flags for the signs that count

#include "ops/broadcast.h"
#include "ops/families.h"

namespace tvm::ops {
namespace {

using tir::Intrinsic;

Operator Unary(const std::string& name, Expr (*rule)(Expr)) {
  return {name, [=](Operands& operands) {
            const Tensor& x = operands.input(0);
            return operands.Compute(name, x->shape, [&](const Indices& i) { return rule(x(i)); });
          }};
}

Operator FloatFunction(const std::string& name, Intrinsic function) {
  return {name, [=](Operands& operands) {
            const Tensor& x = operands.input(0);
            ExpectFloating(x);
            return operands.Compute(name, x->shape, [&](const Indices& i) {
              return tir::CastTo(x->dtype, tir::MakeCall(function, {Widened(x(i))}));
            });
          }};
}

Tensor DefineBinary(Operands& operands, const std::string& name,
                    const std::function<Expr(Expr, Expr)>& rule) {
  const Tensor& a = operands.input(0);
  const Tensor& b = operands.input(1);
  ExpectSameDtype(a, b);
  const Shape shape = BroadcastShapes(operands, a->shape, b->shape);
  return operands.Compute(name, shape, [&](const Indices& i) {
    return rule(BroadcastLoad(a, shape, i), BroadcastLoad(b, shape, i));
  });
}

Operator Binary(const std::string& name, const std::function<Expr(Expr, Expr)>& rule) {
  return {name, [=](Operands& operands) { return DefineBinary(operands, name, rule); }};
}

Operator Binary(const std::string& name, BinaryOp op) {
  return Binary(name, [=](Expr a, Expr b) { return tir::MakeBinary(op, a, b); });
}

Expr Absolute(Expr x) { return x.dtype().is_uint() ? x : tir::MakeCall(Intrinsic::kAbs, {x}); }

Expr Sign(Expr x) {
  const Expr otherwise =
      x.dtype().is_uint() ? x : tir::MakeSelect(x < Like(x, 0), Like(x, -1), x);  // Zero or NaN.
  return tir::MakeSelect(x > Like(x, 0), Like(x, 1), otherwise);
}

Expr Not(Expr x) {
  if (x.dtype().is_bool()) return !x;
  const Expr all_ones = x.dtype().is_uint() ? tir::Highest(x.dtype()) : Like(x, -1);
  return tir::MakeBinary(BinaryOp::kXor, x, all_ones);
}

/// Exact, where a float64 would lose the low digits. A negative exponent truncates, as division.
Tensor DefineIntegerPower(Operands& operands) {
  // More factors than this overflow, unless the base is 0, 1 or -1, for which only parity matters.
  constexpr int64_t kMaxFactors = 64;
  const Tensor& a = operands.input(0);
  const Tensor& b = operands.input(1);
  ExpectSameDtype(a, b);
  const Shape shape = BroadcastShapes(operands, a->shape, b->shape);
  return operands.Reduce(
      "power", BinaryOp::kMul, shape, {kMaxFactors}, [&](const Indices& i, const Indices& k) {
        const Expr base = BroadcastLoad(a, shape, i);
        const Expr exponent = tir::CastTo(tir::kIndexType, BroadcastLoad(b, shape, i));
        const Expr count = tir::MakeSelect(exponent >= 0 && exponent < kMaxFactors, exponent,
                                           kMaxFactors - exponent % 2);
        const Expr reciprocal = tir::MakeBinary(BinaryOp::kDiv, Like(base, 1), base);
        return tir::MakeSelect(k[0] < count, tir::MakeSelect(exponent < 0, reciprocal, base),
                               Like(base, 1));
      });
}

Tensor DefinePower(Operands& operands) {
  if (!operands.input(0)->dtype.is_floating()) return DefineIntegerPower(operands);
  return DefineBinary(operands, "power", [](Expr a, Expr b) {
    return tir::CastTo(a.dtype(), tir::MakeCall(Intrinsic::kPow, {Widened(a), Widened(b)}));
  });
}

Tensor DefineIsInf(Operands& operands) {
  const Tensor& x = operands.input(0);
  ExpectFloating(x);
  return operands.Compute("is_inf", x->shape, [&](const Indices& i) {
    const auto is = [&](const char* sign, const Expr& infinity) {
      return tir::BoolConst(Flag(operands, sign)) && tir::Equal(x(i), infinity);
    };
    return is("positive", tir::Highest(x->dtype)) || is("negative", tir::Lowest(x->dtype));
  });
}

Tensor DefineWhere(Operands& operands) {
  const Tensor& condition = operands.input(0);
  const Tensor& a = operands.input(1);
  const Tensor& b = operands.input(2);
  if (!condition->dtype.is_bool())
    throw InvalidInput("the condition must be bool, but is ", condition->dtype);
  ExpectSameDtype(a, b);
  const Shape shape =
      BroadcastShapes(operands, condition->shape, BroadcastShapes(operands, a->shape, b->shape));
  return operands.Compute("where", shape, [&](const Indices& i) {
    return tir::MakeSelect(BroadcastLoad(condition, shape, i), BroadcastLoad(a, shape, i),
                           BroadcastLoad(b, shape, i));
  });
}

Tensor DefineCast(Operands& operands) {
  const Tensor& x = operands.input(0);
  const DataType dtype = operands.attributes.Get<DataType>("dtype");
  if (dtype == x->dtype) return x;
  return operands.Compute("cast", x->shape, [&](const Indices& i) {
    return dtype.is_bool() ? tir::NotEqual(x(i), tir::Const(x->dtype, 0))
                           : tir::CastTo(dtype, x(i));
  });
}

}  // namespace

std::vector<Operator> ElementwiseOperators() {
  return {
      Binary("add", BinaryOp::kAdd),
      Binary("subtract", BinaryOp::kSub),
      Binary("multiply", BinaryOp::kMul),
      Binary("divide", BinaryOp::kDiv),
      Binary("floor_divide", BinaryOp::kFloorDiv),
      Binary("mod", BinaryOp::kMod),
      Binary("floor_mod", BinaryOp::kFloorMod),
      Binary("maximum", BinaryOp::kMax),
      Binary("minimum", BinaryOp::kMin),
      Binary("equal", BinaryOp::kEqual),
      Binary("less", BinaryOp::kLess),
      Binary("less_equal", BinaryOp::kLessEqual),
      Binary("greater", [](Expr a, Expr b) { return a > b; }),
      Binary("greater_equal", [](Expr a, Expr b) { return a >= b; }),
      Binary("and", BinaryOp::kAnd),
      Binary("or", BinaryOp::kOr),
      Binary("xor", BinaryOp::kXor),
      Binary("shift_left", BinaryOp::kShiftLeft),
      Binary("shift_right", BinaryOp::kShiftRight),
      Unary("negative", [](Expr x) { return -x; }),
      Unary("abs", Absolute),
      Unary("sign", Sign),
      Unary("not", Not),
      Unary("is_nan", [](Expr x) { return tir::NotEqual(x, x); }),
      FloatFunction("floor", Intrinsic::kFloor),
      FloatFunction("ceil", Intrinsic::kCeil),
      FloatFunction("round", Intrinsic::kRound),
      FloatFunction("sqrt", Intrinsic::kSqrt),
      FloatFunction("exp", Intrinsic::kExp),
      FloatFunction("log", Intrinsic::kLog),
      FloatFunction("erf", Intrinsic::kErf),
      FloatFunction("sin", Intrinsic::kSin),
      FloatFunction("cos", Intrinsic::kCos),
      FloatFunction("tan", Intrinsic::kTan),
      FloatFunction("asin", Intrinsic::kAsin),
      FloatFunction("acos", Intrinsic::kAcos),
      FloatFunction("atan", Intrinsic::kAtan),
      FloatFunction("sinh", Intrinsic::kSinh),
      FloatFunction("cosh", Intrinsic::kCosh),
      FloatFunction("tanh", Intrinsic::kTanh),
      FloatFunction("asinh", Intrinsic::kAsinh),
      FloatFunction("acosh", Intrinsic::kAcosh),
      FloatFunction("atanh", Intrinsic::kAtanh),
      {"power", DefinePower},
      {"is_inf", DefineIsInf},
      {"where", DefineWhere},
      {"cast", DefineCast},
  };
}

}  // namespace tvm::ops
