#include "lower/before_and_after.h"
#include "lower/lower.h"
#include "support/error.h"
#include "tir/builder.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::lower {
namespace {

using namespace tir;

constexpr DataType kFloat = DataType::Float(32);

class VectorizeTest : public ::testing::Test {
 protected:
  /// Lowers what has been written, and checks that it computes the same.
  Census Lowered() {
    PrimFunc func = PrimFuncNode{{x, y, row, table}, code.Finish()};
    lowered = Lower(func, {});
    for (int64_t size : {0, 1, 7, 8, 9, 23}) EXPECT_TRUE(SameResults(func, lowered, size));
    return Census(lowered->body);
  }

  /// Eight lanes at a time over [0, extent).
  void Tiled(const Expr& extent, const Builder::LoopBody& body) {
    code.Serial("tile", CeilDiv(extent, 8), [&](const Expr& tile) {
      code.Vectorized("lane", 8, [&](const Expr& lane) {
        Expr i = code.Bind("i", tile * 8 + lane);
        code.If(i < extent, [&] { body(i); });
      });
    });
  }

  Var n = Var::Size("n");
  Buffer x{"x", kFloat, {256}};
  Buffer y{"y", kFloat, {256}};
  Buffer row{"row", kFloat, {n}};
  Buffer table{"table", kIndexType, {16}};
  Builder code;
  PrimFunc lowered;
};

TEST_F(VectorizeTest, TakesAnyNumberOfLanes) {
  for (int lanes : {2, 3, 8, 24, 64, 65, 200}) {
    code.Vectorized("i", lanes, [&](const Expr& i) { code.Store(y, {i}, x({i + 1}) * x({0})); });
    Census census = Lowered();
    EXPECT_GE(census.vector_stores, 1);
    EXPECT_EQ(census.scattered + census.masked, 0);
  }
}

TEST_F(VectorizeTest, KeepsAccumulatorsAtConstantIndices) {
  Buffer sums = code.Allocate("sums", kFloat, {3, 16});
  auto each = [&](const std::function<void(Expr, Expr)>& body) {
    code.Unrolled("i", 3, [&](const Expr& i) {
      code.Unrolled("j", 2, [&](const Expr& j) {
        code.Vectorized("lane", 8, [&](const Expr& lane) { body(i, j * 8 + lane); });
      });
    });
  };
  each([&](Expr i, Expr j) { code.Store(sums, {i, j}, 0); });
  code.Serial("k", 5, [&](const Expr& k) {
    each([&](Expr i, Expr j) {
      code.Store(sums, {i, j}, MulAdd(x({i * 5 + k}), x({k * 16 + j}), sums({i, j})));
    });
  });
  each([&](Expr i, Expr j) { code.Store(y, {i * 16 + j}, sums({i, j})); });
  Census census = Lowered();
  EXPECT_EQ(census.vector_stores, 18);
  EXPECT_EQ(census.loops, 1);
  EXPECT_EQ(census.scattered, 0);
  VisitExprs(lowered->body, [&](const Expr& expr) {
    const auto* load = expr.As<Load>();
    if (load && load->buffer.same_as(sums)) {
      EXPECT_TRUE(AsInt(load->indices[0].As<Ramp>()->base));
    }
  });
}

TEST_F(VectorizeTest, MasksOnlyTheTail) {
  for (const Expr& extent : {Expr(n), Expr(29)}) {
    Tiled(extent, [&](const Expr& i) { code.Store(y, {i}, x({i}) + x({200})); });
    Census census = Lowered();
    EXPECT_EQ(census.vector_stores, 2) << lowered;
    EXPECT_EQ(census.masked, 2) << lowered;
    EXPECT_EQ(census.scattered + census.branches, 0) << lowered;
  }
}

TEST_F(VectorizeTest, LoadsAUniformValueOnlyIfALaneRuns) {
  code.Vectorized("i", 8, [&](const Expr& i) {
    code.If(i < n, [&] { code.Store(y, {i}, row({0})); });
    code.If(Equal(i + 1, n), [&] { code.Store(y, {i + 8}, row({0})); });
    code.If(x({i}) > 0 && n > 0, [&] { code.Store(y, {i + 16}, row({0})); });
  });
  EXPECT_EQ(Lowered().scalar_stores, 0);
}

TEST_F(VectorizeTest, MasksBothSidesOfAChoice) {
  code.Vectorized("i", 8, [&](const Expr& i) {
    Expr value = code.Bind("value", IfThenElse(i < n, row({i}), x({i - n})));
    code.If(
        value > 0, [&] { code.Store(y, {i}, value); }, [&] { code.Store(y, {i + 8}, value); });
  });
  EXPECT_EQ(Lowered().scalar_stores, 0);
}

TEST_F(VectorizeTest, KeepsAUniformBranch) {
  code.Vectorized("i", 8, [&](const Expr& i) {
    code.If(n > 0, [&] { code.Store(y, {i}, IfThenElse(n > 7, row({i}), row({0}))); });
  });
  Census census = Lowered();
  EXPECT_EQ(census.branches, 2);
  EXPECT_EQ(census.masked, 0);
}

TEST_F(VectorizeTest, SeesThroughAlignedDivisions) {
  Tiled(192, [&](const Expr& i) { code.Store(y, {i}, x({i / 48}) + x({i % 48})); });
  EXPECT_EQ(Lowered().scattered, 0);
  Tiled(192, [&](const Expr& i) { code.Store(y, {i}, x({i / 12}) + x({i % 12})); });
  EXPECT_EQ(Lowered().scattered, 2);
}

TEST_F(VectorizeTest, GathersAndScatters) {
  code.Vectorized("i", 8, [&](const Expr& i) { code.Store(y, {i * 3}, x({table({i}) % 256})); });
  EXPECT_EQ(Lowered().scattered, 2);
}

TEST_F(VectorizeTest, KeepsARampThatStartsAtACheckedIndex) {
  code.Vectorized("i", 8, [&](const Expr& i) {
    Expr token = MakeCall(Intrinsic::kCheckedIndex, {table({0}) % 8 - n % 4, 8});
    Expr position = code.Bind("position", token * 8 + i);
    code.Evaluate(MakeCall(Intrinsic::kPrefetch, {x({position + 1000})}));
    code.Store(y, {i}, x({position}));
  });
  Census census = Lowered();
  EXPECT_EQ(census.vector_stores, 1);
  EXPECT_EQ(census.scattered, 0);
}

TEST_F(VectorizeTest, GivesEachLaneItsOwnLocals) {
  code.Vectorized("i", 8, [&](const Expr& i) {
    Buffer sum = code.Allocate("sum", kFloat, {});
    code.Store(sum, {}, 0);
    code.Serial("k", n, [&](const Expr& k) { code.Store(sum, {}, sum({}) + x({k * 8 + i})); });
    code.Store(y, {i}, sum({}));
  });
  Census census = Lowered();
  EXPECT_EQ(census.vector_stores, 3);
  EXPECT_EQ(census.scattered, 0);
}

TEST_F(VectorizeTest, RunsSeriallyWhatHasNoVectorForm) {
  std::vector<Builder::LoopBody> bodies = {
      [&](Expr i) { code.Serial("k", i, [&](Expr k) { code.Store(y, {i * 8 + k}, x({k})); }); },
      [&](Expr i) { code.While(y({i}) < 5, [&] { code.Store(y, {i}, y({i}) + 3); }); },
      [&](Expr i) { code.If(Equal(i, n), [&] { code.Store(y, {0}, x({i})); }); },
      [&](Expr i) {
        code.Store(y, {i}, x({MakeCall(Intrinsic::kCheckedIndex, {table({i}) % 9 - 4, 8})}));
      }};
  for (const auto& body : bodies) {
    code.Vectorized("i", 8, body);
    EXPECT_EQ(Lowered().vector_stores, 0);
  }
}

TEST_F(VectorizeTest, ChecksAnIndexOnlyIfALaneRuns) {
  Expr bad = MakeCall(Intrinsic::kCheckedIndex, {table({0}) % 2 + 9, 9});
  code.Vectorized("i", 8, [&](Expr i) { code.If(i < n, [&] { code.Store(y, {i}, x({bad})); }); });
  PrimFunc func = PrimFuncNode{{x, y, row, table}, code.Finish()};
  lowered = Lower(func, {});
  EXPECT_TRUE(SameResults(func, lowered, 0));
  EXPECT_THROW(SameResults(lowered, lowered, 1), Error);
}

}  // namespace
}  // namespace tvm::lower
