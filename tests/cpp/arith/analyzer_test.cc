#include "arith/analyzer.h"

#include <gtest/gtest.h>

#include "support/text.h"
#include "tir/equality.h"
#include "tir/op.h"

namespace tvm::arith {
namespace {

using namespace tir;

class AnalyzerTest : public ::testing::Test {
 protected:
  Var Below(const Expr& extent, const std::string& name = "i") {
    Var var(name);
    analyzer.Bind(var, 0, extent);
    return var;
  }

  ::testing::AssertionResult Becomes(const Expr& expr, const Expr& expected) {
    Expr simple = analyzer.Simplify(expr);
    if (StructuralEqual(simple, expected)) return ::testing::AssertionSuccess();
    return ::testing::AssertionFailure() << Text(expr, " became ", simple, ", not ", expected);
  }

  bool IsUndecided(const Expr& condition) { return !AsInt(analyzer.Simplify(condition)); }

  Analyzer analyzer;
  Var m = Var::Size("m");
  Var n = Var::Size("n");
  Expr data = Buffer("data", kIndexType, {1})({0});
};

TEST_F(AnalyzerTest, CollectsTerms) {
  EXPECT_TRUE(Becomes((m + 1) * (n + 2) - m * n - n, m * 2 + 2));
  EXPECT_TRUE(analyzer.CanProveEqual(m * (n + 3), n * m + m * 3));
  EXPECT_FALSE(analyzer.CanProveEqual(m, n));
  EXPECT_FALSE(analyzer.CanProveEqual(m, Var::Size("m")));
}

TEST_F(AnalyzerTest, PutsOuterLoopsFirstAndTheConstantLast) {
  Var outer = Below(4);
  Var inner = Below(8);
  EXPECT_TRUE(Becomes(3 + inner + outer * 8, outer * 8 + inner + 3));
}

TEST_F(AnalyzerTest, FlattenUndoesUnflatten) {
  Var k = Var::Size("k");
  std::vector<std::vector<Expr>> shapes = {{3, 5},       {2, 4, 8},     {7, 1, 6, 4},
                                           {m, n},       {m, n, 384},   {m, 12, n, 32},
                                           {m, n, k, n}, {2, m + 1, 3}, {m, CeilDiv(n, 8), 8}};
  for (const auto& shape : shapes) {
    analyzer.Scoped([&] {
      std::vector<Expr> indices;
      for (const Expr& extent : shape) indices.push_back(Below(extent));
      Var position = Below(Product(shape), "position");
      EXPECT_TRUE(Becomes(Flatten(Unflatten(position, shape), shape), position));
      std::vector<Expr> again = Unflatten(Flatten(indices, shape), shape);
      for (size_t axis = 0; axis < shape.size(); ++axis) {
        EXPECT_TRUE(Becomes(again[axis], analyzer.Simplify(indices[axis])));
      }
    });
  }
}

TEST_F(AnalyzerTest, RejoinsAcrossAReshape) {
  Var x = Below(m * n * 384, "x");
  std::vector<Expr> heads = {m, n, 12, 32};
  std::vector<Expr> rows = {m * n, 384};
  EXPECT_TRUE(Becomes(Flatten(Unflatten(Flatten(Unflatten(x, heads), heads), rows), rows), x));
  EXPECT_TRUE(Becomes(x / 4 % 6 * 4 + x % 4, x % 24));
  EXPECT_TRUE(Becomes(x / 7 * 21 + x % 7 * 3, x * 3));
  EXPECT_TRUE(Becomes(x / 4 / 6, x / 24));
}

TEST_F(AnalyzerTest, AProductOfInt32SizesIsAnIndex) {
  Var rows = Var::Size("rows", 0, INT32_MAX);
  Var columns = Var::Size("columns", 0, INT32_MAX);
  Below(CeilDiv(rows * columns, 32));
  EXPECT_TRUE(analyzer.CanProve(columns > 0));
}

TEST_F(AnalyzerTest, ASwizzleKeepsItsRangeAndAlignment) {
  Expr swizzled = MakeBinary(BinaryOp::kXor, Below(8), Below(5));
  EXPECT_EQ(analyzer.BoundsOf(swizzled), (Bounds{0, 7}));
  EXPECT_TRUE(Becomes((swizzled * 4 + Below(16) * 32) % 4, 0));
}

TEST_F(AnalyzerTest, SeesThatAlignedLanesShareAQuotient) {
  Var tile = Below(100);
  Var lane = Below(8);
  EXPECT_TRUE(Becomes((tile * 8 + lane) / 32, tile / 4));
  EXPECT_TRUE(IsInt(*analyzer.StrideOf((tile * 8 + lane) % 32, lane), 1));
  EXPECT_FALSE(analyzer.StrideOf((tile * 8 + lane) % 20, lane));
  EXPECT_TRUE(StructuralEqual(*analyzer.StrideOf((tile + lane) * n, lane), n));
  EXPECT_FALSE(analyzer.StrideOf(lane * lane, lane));
}

TEST_F(AnalyzerTest, UsesABoundValueWithoutSubstitutingIt) {
  Var start("start");
  analyzer.BindValue(start, Below(10) * 16);
  Var lane = Below(8);
  EXPECT_TRUE(Becomes((start + lane) % 8, lane));
  EXPECT_TRUE(Becomes((start + lane) / 32, start / 32));
  EXPECT_EQ(analyzer.BoundsOf(start + lane), (Bounds{0, 151}));
}

TEST_F(AnalyzerTest, ProvesSymbolicLimits) {
  Var i = Below(m);
  Var j = Below(n);
  EXPECT_TRUE(analyzer.CanProve(i < m && i * n + j < m * n));
  EXPECT_TRUE(IsUndecided(i + 1 < m));
  EXPECT_TRUE(analyzer.CanProve(Below(m * n) / n < m));
  Var lane = Below(8);
  EXPECT_TRUE(analyzer.CanProve(Below(n / 8) * 8 + lane < n));
}

TEST_F(AnalyzerTest, KeepsTheGuardOfAnUnevenSplit) {
  Var tile = Below(CeilDiv(n, 8));
  Var lane = Below(8);
  EXPECT_TRUE(analyzer.CanProve(tile * 8 < n));
  EXPECT_TRUE(IsUndecided(tile * 8 + lane < n));
  analyzer.Assuming(tile * 8 + 8 <= n,
                    [&] { EXPECT_TRUE(analyzer.CanProve(tile * 8 + lane < n)); });
  EXPECT_TRUE(IsUndecided(tile * 8 + lane < n));
  EXPECT_TRUE(analyzer.CanProve(tile * 8 + Below(Min(8, n - tile * 8)) < n));
}

TEST_F(AnalyzerTest, BoundsAQuotientAgainstItsDividend) {
  EXPECT_EQ(analyzer.BoundsOf(n / 4 * 4 - n), (Bounds{-3, 0}));
  Expr side = (n - 1) / 2 + 1;
  EXPECT_TRUE((Bounds{-3, 0}).Contains(analyzer.BoundsOf((side - 1) / 2 * 2 - side)));
}

TEST_F(AnalyzerTest, DividesOnlyByWhatCannotBeZero) {
  EXPECT_TRUE(Becomes(n / n, n / n));
  EXPECT_TRUE(Becomes(n * m % n, 0));
  analyzer.Scoped([&] {
    Below(m * n);
    EXPECT_TRUE(Becomes(m * n * 384 / (m * n), 384));
  });
  EXPECT_TRUE(IsUndecided(n > 0));
  EXPECT_TRUE(CanProveEqual(*ExactQuotient(m * (n + 1) * 384, (n + 1) * 12), m * 32));
  EXPECT_FALSE(ExactQuotient(m * 384, n));
}

TEST_F(AnalyzerTest, FoldsTheClampsOfASlice) {
  EXPECT_TRUE(Becomes(Min(Max(kNoMax, Expr(0)), n), n));
  EXPECT_TRUE(Becomes(Max(n + kNoMin, -1), -1));
  EXPECT_TRUE(Becomes(Min(Max(n - kNoMax, 0), n), 0));
  EXPECT_TRUE(Becomes(Min(Min(n, 512), n), Min(n, 512)));
  EXPECT_TRUE(Becomes(MakeSelect(Equal(n * m, -1), 1, n * m), n * m));
}

TEST_F(AnalyzerTest, DropsACastThatLosesNothing) {
  Var i = Below(1000);
  EXPECT_TRUE(Becomes(CastTo(kIndexType, CastTo(DataType::Int(16), i)), i));
  Expr wrapped = CastTo(kIndexType, CastTo(DataType::Int(8), i));
  EXPECT_TRUE(Becomes(wrapped, wrapped));
  EXPECT_EQ(analyzer.BoundsOf(wrapped), (Bounds{-128, 127}));
}

TEST_F(AnalyzerTest, LetsDataWrap) {
  EXPECT_TRUE(IsUndecided(data < data + 1));
  EXPECT_TRUE(Becomes(data * 4 / 4, data * 4 / 4));
  EXPECT_TRUE(Becomes(data * 3 % 3, data * 3 % 3));
  EXPECT_TRUE(Becomes(data + 1 - data, 1));
  EXPECT_TRUE(Becomes(data % 16 * 4 / 4, data % 16));
  Var named("named");
  analyzer.BindValue(named, data);
  EXPECT_TRUE(IsUndecided(named < named + 1));
}

TEST_F(AnalyzerTest, LetsAHashOfIndicesWrap) {
  Var i = Below(1000000);
  EXPECT_TRUE(IsUndecided(i * i * 2654435761 >= 0));
  EXPECT_TRUE(IsUndecided(i * i * i * i >= 0));
  EXPECT_TRUE(IsUndecided(n * 6364136223846793005 >= 0));
  Expr lanes = MakeRamp(i, 1, 4);
  EXPECT_TRUE(IsUndecided(lanes * lanes * 2654435761 >= 0));
}

TEST_F(AnalyzerTest, AssumesNothingOfMemory) {
  analyzer.Assuming(data > 0, [&] { EXPECT_TRUE(IsUndecided(data > 0)); });
  Var before("before");
  analyzer.BindValue(before, data);
  EXPECT_FALSE(analyzer.CanProveEqual(before, data));
}

TEST_F(AnalyzerTest, KeepsACheckUnlessItPasses) {
  Expr checked = MakeCall(Intrinsic::kCheckedIndex, {data, 1});
  EXPECT_TRUE(Becomes(checked, checked));
  Var i = Below(n);
  EXPECT_TRUE(Becomes(MakeCall(Intrinsic::kCheckedIndex, {i, n}), i));
}

TEST_F(AnalyzerTest, LeavesFloatsAlone) {
  Var x("x", DataType::Float(32));
  for (const Expr& expr : {x - x, x + 0, x * 0, Equal(x, x), !(x < 1)}) {
    EXPECT_TRUE(Becomes(expr, expr));
  }
}

TEST_F(AnalyzerTest, VisitsASharedOperandOnce) {
  Expr value = Var("x", DataType::Float(32));
  for (int i = 0; i < 64; ++i) value = value * value;
  EXPECT_EQ(analyzer.Simplify(value).dtype(), value.dtype());
}

}  // namespace
}  // namespace tvm::arith
