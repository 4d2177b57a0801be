#include "tir/op.h"

#include <gtest/gtest.h>

#include <cmath>

#include "support/error.h"

namespace tvm::tir {
namespace {

constexpr DataType kFloat = DataType::Float(32);
constexpr int64_t kLeast = std::numeric_limits<int64_t>::min();
constexpr int64_t kMost = std::numeric_limits<int64_t>::max();

TEST(Fold, IndexDivisionFloorsAndNeverTraps) {
  EXPECT_EQ(AsInt(Expr(-7) / 2), -4);
  EXPECT_EQ(AsInt(Expr(-7) % 2), 1);
  EXPECT_EQ(AsInt(Expr(7) / 0), 0);
  EXPECT_EQ(AsInt(Expr(kLeast) / -1), kLeast);
  EXPECT_EQ(AsInt(Expr(kLeast) % -1), 0);
  EXPECT_EQ(AsInt(Expr(kMost) + 1), kLeast);
  EXPECT_EQ(AsInt(CeilDiv(7, 2)), 4);
}

TEST(Fold, TheTopBitOfUint64IsNoSign) {
  const Expr most = Highest(DataType::UInt(64));
  EXPECT_EQ(AsInt(most / 2), kMost);
  EXPECT_EQ(AsInt(most > 1), 1);
  EXPECT_EQ(AsFloat(CastTo(kFloat, most)), 0x1p64);
}

TEST(Fold, FloatToIntegerSaturates) {
  const auto cast = [](DataType dtype, double x) { return AsInt(CastTo(dtype, Const(kFloat, x))); };
  EXPECT_EQ(cast(DataType::Int(8), 300), 127);
  EXPECT_EQ(cast(DataType::Int(8), -128.9), -128);
  EXPECT_EQ(cast(DataType::Int(8), -1.9), -1);
  EXPECT_EQ(cast(DataType::UInt(8), -3), 0);
  EXPECT_EQ(cast(kIndexType, 0x1p63), kMost);
  EXPECT_EQ(cast(kIndexType, -INFINITY), kLeast);
  EXPECT_EQ(cast(DataType::Int(32), NAN), 0);
  EXPECT_EQ(cast(DataType::Bool(), NAN), 1);
  EXPECT_EQ(cast(DataType::Bool(), 0.5), 1);
}

TEST(Fold, FloatsRoundOnceAtTheirOwnWidth) {
  EXPECT_EQ(AsFloat(Const(kFloat, 0.1) + Const(kFloat, 0.2)), 0.1F + 0.2F);
  EXPECT_EQ(AsFloat(Const(DataType::Float(16), 2048) + 1), 2048);
  EXPECT_EQ(AsFloat(Const(DataType::BFloat(16), 256) + 3), 260);
  EXPECT_EQ(AsFloat(CastTo(kFloat, (int64_t{1} << 60) + (int64_t{1} << 36) + 1)), 0x1p60 + 0x1p37);
  EXPECT_EQ(AsFloat(MakeCall(Intrinsic::kRound, {Const(kFloat, 2.5)})), 2);
  EXPECT_EQ(AsInt(Reinterpret(DataType::UInt(32), Const(kFloat, 1))), 0x3F800000);
}

TEST(Fold, NanPassesThroughMinAndMax) {
  const Expr nan = Const(kFloat, NAN);
  for (const Expr& result : {Min(nan, 1), Min(1, nan), Max(nan, 1), Max(1, nan)}) {
    EXPECT_TRUE(std::isnan(*AsFloat(result)));
  }
}

TEST(Fold, OnlyExactIdentitiesAreDropped) {
  const Var i("i");
  const Var x("x", kFloat);
  const Var flag("flag", DataType::Bool());
  for (const Expr& same : {i + 0, 0 + i, i - 0, 1 * i, i / 1}) EXPECT_TRUE(same.same_as(i));
  for (const Expr& zero : {i * 0, i % 1, i / 0}) EXPECT_TRUE(IsInt(zero, 0));
  EXPECT_TRUE((x * 1).same_as(x));
  for (const Expr& kept : {x + 0, x * 0, 0 - i, 1 / i}) EXPECT_NE(kept.As<Binary>(), nullptr);
  EXPECT_TRUE((BoolConst(true) && flag).same_as(flag));
  EXPECT_TRUE(IsInt(flag || BoolConst(true), 1));
  EXPECT_TRUE(std::signbit(*AsFloat(-Const(kFloat, 0))));
}

TEST(Operands, ConstantsAndScalarsAdapt) {
  const Var byte("byte", DataType::UInt(8));
  EXPECT_EQ((1 + byte).dtype(), DataType::UInt(8));
  EXPECT_EQ((MakeRamp(0, 1, 4) < Var("n")).dtype(), DataType::Bool(4));
  EXPECT_EQ(CastTo(kFloat, MakeRamp(0, 1, 4)).dtype(), DataType::Float(32, 4));
  EXPECT_EQ(AsFloat(Const(DataType::Float(32, 8), 2) * 3), 6);
}

TEST(Operands, OtherMismatchesThrow) {
  const Var x("x", kFloat);
  EXPECT_THROW(x + Var("i"), Error);
  EXPECT_THROW(Min(Var("byte", DataType::UInt(8)), 300), Error);
  EXPECT_THROW(x && x, Error);
  EXPECT_THROW(x + Expr(), Error);
  EXPECT_THROW(MakeRamp(0, 1, 4) + MakeRamp(0, 1, 8), Error);
  EXPECT_THROW(MakeSelect(x, x, x), Error);
  EXPECT_THROW(MakeCall(Intrinsic::kExp, {Var("i")}), Error);
  EXPECT_THROW(Buffer("a", kFloat, {2, 2, 2})({0, 0}), Error);
}

TEST(Positions, AreRowMajor) {
  EXPECT_EQ(AsInt(Flatten({1, 2, 3}, {2, 3, 5})), 28);
  EXPECT_EQ(ListText(Unflatten(28, {2, 3, 5})), "[1, 2, 3]");
  EXPECT_EQ(AsInt(Flatten({}, {})), 0);
}

}  // namespace
}  // namespace tvm::tir
