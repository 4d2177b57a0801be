#include "codegen/vulkan/mesa_faults.h"

#include <cmath>

#include "lower/let_chain.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::codegen {
namespace {

using namespace tir;

constexpr DataType kUInt32 = DataType::UInt(32);
constexpr DataType kUInt64 = DataType::UInt(64);

/// It gets the order of a sign-extended int32 and a 64-bit constant wrong. So the sign is extended
/// by arithmetic, which its rule does not match.
Expr ExtendSignByArithmetic(const Cast& cast) {
  const Expr sign = IntConst(cast.dtype, int64_t{1} << 31);
  const Expr bits = Cast{{cast.dtype}, CastTo(kUInt32, cast.value)};
  return MakeBinary(BinaryOp::kXor, bits, sign) - sign;
}

/// It takes any product with a constant zero for zero, even that of NaN.
Expr HiddenZero(DataType dtype, const Var& block_index) {
  const Expr sign_bit = MakeBinary(BinaryOp::kShiftRight, CastTo(kUInt32, block_index), 31);
  return Reinterpret(dtype, CastTo(DataType::UInt(dtype.bits()), sign_bit));
}

/// It takes ties of float64 toward zero. From 2^52 on all floats are whole, so adding that rounds.
Expr NearestMagnitude(const Expr& x) {
  const Expr whole = Const(x.dtype(), 0x1p52);
  const Expr magnitude = MakeCall(Intrinsic::kAbs, {x});
  return MakeSelect(magnitude < whole, magnitude + whole - whole, magnitude);
}

/// It rounds a small negative float64 to +0.
Expr RoundKeepingSign(const Call& call) {
  lower::LetChain let;
  const Expr x = let.Bind("x", call.args[0]);
  const Expr sign =
      MakeBinary(BinaryOp::kAnd, Reinterpret(kUInt64, x), IntConst(kUInt64, INT64_MIN));
  const Expr rounded = Reinterpret(
      kUInt64, call.op == Intrinsic::kRound ? NearestMagnitude(x) : MakeCall(call.op, {x}));
  return let.Finish(Reinterpret(call.dtype, MakeBinary(BinaryOp::kOr, rounded, sign)));
}

bool Rounds(Intrinsic op) {
  return op == Intrinsic::kFloor || op == Intrinsic::kCeil || op == Intrinsic::kTrunc ||
         op == Intrinsic::kRound;
}

}  // namespace

Stmt AvoidMesaFaults(const lower::DeviceKernel& kernel) {
  return RewriteExprs(kernel.body, [&](const Expr& expr) {
    const DataType dtype = expr.dtype();
    const auto* cast = expr.As<Cast>();
    if (cast && cast->value.dtype() == DataType::Int(32) && dtype.is_integer() &&
        dtype.bits() == 64) {
      return ExtendSignByArithmetic(*cast);
    }
    const auto* constant = expr.As<FloatImm>();
    if (constant && constant->value == 0 && !std::signbit(constant->value)) {
      return HiddenZero(dtype, kernel.block_index[0]);
    }
    const auto* call = expr.As<Call>();
    return call && Rounds(call->op) && dtype == DataType::Float(64) ? RoundKeepingSign(*call)
                                                                    : expr;
  });
}

}  // namespace tvm::codegen
