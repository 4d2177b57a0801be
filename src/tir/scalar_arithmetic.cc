#include <algorithm>
#include <cmath>

#include "support/error.h"
#include "tir/dot.h"
#include "tir/op.h"
#include "tir/scalar.h"

namespace tvm::tir {
namespace {

template <typename T>
bool Compare(BinaryOp op, T a, T b) {
  if (op == BinaryOp::kEqual) return a == b;
  if (op == BinaryOp::kNotEqual) return a != b;
  return op == BinaryOp::kLess ? a < b : a <= b;
}

/// `T` is int64_t or uint64_t.
template <typename T>
uint64_t Divide(BinaryOp op, T a, T b) {
  if (b == 0) return 0;
  const bool wants_quotient = op == BinaryOp::kDiv || op == BinaryOp::kFloorDiv;
  if constexpr (std::is_signed_v<T>) {
    // The processor traps on the least integer over -1.
    if (b == -1) return wants_quotient ? -static_cast<uint64_t>(a) : 0;
    const bool floors = op == BinaryOp::kFloorDiv || op == BinaryOp::kFloorMod;
    if (floors && a % b != 0 && (a < 0) != (b < 0)) return wants_quotient ? a / b - 1 : a % b + b;
  }
  return wants_quotient ? a / b : a % b;
}

template <typename T>
uint64_t IntegerArithmetic(BinaryOp op, unsigned width, T a, T b) {
  const auto a_bits = static_cast<uint64_t>(a);
  const auto b_bits = static_cast<uint64_t>(b);
  switch (op) {
    case BinaryOp::kAdd:
      return a_bits + b_bits;
    case BinaryOp::kSub:
      return a_bits - b_bits;
    case BinaryOp::kMul:
      return a_bits * b_bits;
    case BinaryOp::kMin:
      return std::min(a, b);
    case BinaryOp::kMax:
      return std::max(a, b);
    case BinaryOp::kAnd:
      return a_bits & b_bits;
    case BinaryOp::kOr:
      return a_bits | b_bits;
    case BinaryOp::kXor:
      return a_bits ^ b_bits;
    case BinaryOp::kShiftLeft:
      return b_bits < width ? a_bits << b_bits : 0;
    case BinaryOp::kShiftRight:
      return b_bits < width ? a >> b_bits : a >> (width - 1) >> 1;
    default:
      return Divide(op, a, b);
  }
}

double FloorRemainder(double a, double b) {
  const double remainder = std::fmod(a, b);
  if (remainder == 0) return std::copysign(0.0, b);
  return (remainder < 0) != (b < 0) ? remainder + b : remainder;
}

/// A double is wide enough that rounding its result again gives the narrow type's own result.
double FloatArithmetic(BinaryOp op, DataType dtype, double a, double b) {
  switch (op) {
    case BinaryOp::kAdd:
      return a + b;
    case BinaryOp::kSub:
      return a - b;
    case BinaryOp::kMul:
      return a * b;
    case BinaryOp::kDiv:
      return a / b;
    case BinaryOp::kMod:
      return std::fmod(a, b);
    case BinaryOp::kFloorDiv:
      return std::floor(dtype.bits() == 64 ? a / b : static_cast<float>(a / b));
    case BinaryOp::kFloorMod:
      return FloorRemainder(a, b);
    case BinaryOp::kMin:
      return std::isnan(a) || a < b ? a : b;
    case BinaryOp::kMax:
      return std::isnan(a) || a > b ? a : b;
    default:
      throw InternalError("a bitwise operation on ", dtype);
  }
}

double UnaryMath(Intrinsic op, double x) {
  using Function = double (*)(double);
  static constexpr std::pair<Intrinsic, Function> kFunctions[] = {
      {Intrinsic::kAbs, std::fabs},        {Intrinsic::kFloor, std::floor},
      {Intrinsic::kCeil, std::ceil},       {Intrinsic::kTrunc, std::trunc},
      {Intrinsic::kRound, std::nearbyint}, {Intrinsic::kSqrt, std::sqrt},
      {Intrinsic::kExp, std::exp},         {Intrinsic::kLog, std::log},
      {Intrinsic::kTanh, std::tanh},       {Intrinsic::kErf, std::erf},
      {Intrinsic::kSin, std::sin},         {Intrinsic::kCos, std::cos},
      {Intrinsic::kTan, std::tan},         {Intrinsic::kAsin, std::asin},
      {Intrinsic::kAcos, std::acos},       {Intrinsic::kAtan, std::atan},
      {Intrinsic::kSinh, std::sinh},       {Intrinsic::kCosh, std::cosh},
      {Intrinsic::kAsinh, std::asinh},     {Intrinsic::kAcosh, std::acosh},
      {Intrinsic::kAtanh, std::atanh}};
  for (const auto& [intrinsic, function] : kFunctions) {
    if (intrinsic == op) return function(x);
  }
  throw InternalError("an intrinsic is not a function of one float");
}

double FloatMath(Intrinsic op, DataType dtype, std::span<const Scalar> args) {
  if (op == Intrinsic::kPow) return std::pow(args[0].real(), args[1].real());
  if (op != Intrinsic::kMulAdd) return UnaryMath(op, args[0].real());
  if (dtype.bits() == 64) return std::fma(args[0].real(), args[1].real(), args[2].real());
  const auto single = [&](int i) { return static_cast<float>(args[i].real()); };
  return std::fma(single(0), single(1), single(2));
}

Scalar Dot(Intrinsic op, std::span<const Scalar> args) {
  const DataType left = ElementOfWord(op, 0);
  const DataType right = ElementOfWord(op, 1);
  int64_t sum = args[2].integer();
  for (const int half : {0, 16}) {
    int64_t part = 0;
    for (int shift = half; shift < half + 16; shift += left.bits())
      part += WrapTo(left, args[0].integer() >> shift) * WrapTo(right, args[1].integer() >> shift);
    if (args.size() == 4 && part != WrapTo(DataType::Int(16), part))
      throw InternalError("two products that were promised to be small sum to ", part);
    sum += part;
  }
  return Scalar::Integer(WrapTo(DataType::Int(32), sum));
}

}  // namespace

Scalar ApplyBinary(BinaryOp op, DataType dtype, Scalar a, Scalar b) {
  if (dtype.is_floating()) {
    if (IsComparison(op)) return Scalar::Integer(Compare(op, a.real(), b.real()));
    return Scalar::Real(RoundTo(dtype, FloatArithmetic(op, dtype, a.real(), b.real())));
  }
  const auto apply = [&](auto x, auto y) {
    if (IsComparison(op)) return Scalar::Integer(Compare(op, x, y));
    const auto result = static_cast<int64_t>(IntegerArithmetic(op, dtype.bits(), x, y));
    return Scalar::Integer(WrapTo(dtype, result));
  };
  if (dtype.is_int()) return apply(a.integer(), b.integer());
  return apply(static_cast<uint64_t>(a.integer()), static_cast<uint64_t>(b.integer()));
}

Scalar ApplyMath(Intrinsic op, DataType dtype, std::span<const Scalar> args) {
  if (dtype.is_floating()) return Scalar::Real(RoundTo(dtype, FloatMath(op, dtype, args)));
  if (IsDot(op)) return Dot(op, args);
  if (op != Intrinsic::kAbs) throw InternalError("a function of floats is applied to ", dtype);
  const bool negative = dtype.is_int() && args[0].integer() < 0;
  return negative ? ApplyBinary(BinaryOp::kSub, dtype, Scalar::Integer(0), args[0]) : args[0];
}

}  // namespace tvm::tir
