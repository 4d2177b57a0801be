#include "codegen/half_precision.h"

#include "lower/let_chain.h"
#include "tir/op.h"

namespace tvm::codegen {
namespace {

using namespace tir;
using lower::LetChain;

/// How many more bits of fraction a float32 has than a float16.
constexpr int kDroppedBits = 13;
/// The difference of the two exponent biases, in a float32's exponent field.
constexpr int kRebias = (127 - 15) << 23;
constexpr int kFloatInfinity = 0x7f800000;

Expr And(Expr a, Expr b) { return MakeBinary(BinaryOp::kAnd, std::move(a), std::move(b)); }
Expr Or(Expr a, Expr b) { return MakeBinary(BinaryOp::kOr, std::move(a), std::move(b)); }
Expr Left(Expr a, int count) { return MakeBinary(BinaryOp::kShiftLeft, std::move(a), count); }
Expr Right(Expr a, int count) { return MakeBinary(BinaryOp::kShiftRight, std::move(a), count); }

Expr BitsOf(const Expr& value) {
  return Reinterpret(DataType::Int(32, value.dtype().lanes()), value);
}
Expr FloatOf(const Expr& bits) {
  return Reinterpret(DataType::Float(32, bits.dtype().lanes()), bits);
}

/// `bits` without its lowest `count` bits, rounded to nearest with ties to even.
Expr RoundOff(const Expr& bits, int count) {
  return Right(bits + ((1 << (count - 1)) - 1) + And(Right(bits, count), 1), count);
}

bool HasInstructions(DataType half, Float16Casts casts) {
  return casts == Float16Casts::kBackendWithBfloat16 ||
         (casts == Float16Casts::kBackend && half.code() == DataType::kFloat);
}

/// A float64 as a float32 whose last bit says whether anything was lost. Rounding that once more
/// gives what rounding the float64 would.
Expr RoundToOdd(const Expr& value, LetChain& let) {
  int lanes = value.dtype().lanes();
  Expr wide = let.Bind("wide", value);
  Expr nearest = let.Bind("nearest", CastTo(DataType::Float(32, lanes), wide));
  Expr back = let.Bind("back", CastTo(wide.dtype(), nearest));
  Expr grew = MakeCall(Intrinsic::kAbs, {back}) > MakeCall(Intrinsic::kAbs, {wide});
  DataType int32 = DataType::Int(32, lanes);
  return FloatOf(Or(BitsOf(nearest) - CastTo(int32, grew), CastTo(int32, NotEqual(back, wide))));
}

/// The float16 encoding of a float32 that has no sign.
Expr Float16Magnitude(const Expr& bits) {
  constexpr int kLeastNormal = (127 - 14) << 23;
  constexpr int kLeastOverflow = (127 + 16) << 23;
  DataType dtype = bits.dtype();
  // The last bit of 0.5 is worth the least subnormal, so the addition does the rounding.
  Expr half = Const(DataType::Float(32, dtype.lanes()), 0.5);
  Expr subnormal = BitsOf(FloatOf(bits) + half) - BitsOf(half);
  Expr normal = RoundOff(Min(bits, kLeastOverflow) - kRebias, kDroppedBits);
  return MakeSelect(bits > kFloatInfinity, Const(dtype, 0x7e00),
                    MakeSelect(bits < kLeastNormal, subnormal, normal));
}

}  // namespace

Expr WidenHalf(const Expr& value, Float16Casts casts) {
  int lanes = value.dtype().lanes();
  DataType float32 = DataType::Float(32, lanes);
  if (HasInstructions(value.dtype(), casts)) return Cast{{float32}, value};
  Expr encoding = CastTo(DataType::Int(32, lanes), Reinterpret(DataType::UInt(16, lanes), value));
  if (value.dtype().code() == DataType::kBFloat) return FloatOf(Left(encoding, 16));

  LetChain let;
  Expr bits = let.Bind("bits", encoding);
  Expr magnitude = let.Bind("magnitude", And(bits, 0x7fff));
  Expr shifted = let.Bind("shifted", Left(magnitude, kDroppedBits));
  Expr subnormal = BitsOf(CastTo(float32, magnitude) * Const(float32, 0x1p-24));
  Expr finite = MakeSelect(magnitude < 0x400, subnormal, shifted + kRebias);
  Expr any = MakeSelect(magnitude < 0x7c00, finite, Or(shifted, kFloatInfinity));
  return let.Finish(FloatOf(Or(any, Left(And(bits, 0x8000), 16))));
}

Expr NarrowToHalf(DataType dtype, const Expr& value, Float16Casts casts) {
  int lanes = dtype.lanes();
  DataType float32 = DataType::Float(32, lanes);
  LetChain let;
  bool fits_float32 = value.dtype() == float32 || value.dtype().bits() <= 16;
  Expr x = let.Bind("x", fits_float32 ? CastTo(float32, value)
                                      : RoundToOdd(CastTo(DataType::Float(64, lanes), value), let));
  if (HasInstructions(dtype, casts)) return let.Finish(Cast{{dtype}, x});

  Expr bits = BitsOf(x);
  Expr encoding;
  if (dtype.code() == DataType::kBFloat) {
    encoding = MakeSelect(NotEqual(x, x), Or(Right(bits, 16), 0x40), RoundOff(bits, 16));
  } else {
    Expr magnitude = let.Bind("magnitude", And(bits, 0x7fffffff));
    encoding = Or(Float16Magnitude(magnitude), And(Right(bits, 16), 0x8000));
  }
  return let.Finish(Reinterpret(dtype, CastTo(DataType::UInt(16, lanes), encoding)));
}

}  // namespace tvm::codegen
