#include "schedule/programs.h"
#include "tir/builder.h"
#include "tir/op.h"

namespace tvm::schedule {
namespace {

using namespace tir;
using te::Indices;

constexpr auto kNone = std::nullopt;

const For& LoopOf(const PrimFunc& func, const LoopRef& loop) {
  return *GetLoop(func, loop).As<For>();
}

/// X[i + 1, j + 1] = X[i + 1 - up, j + 1 - left] + 1
PrimFunc Wavefront(int up, int left, std::vector<LoopRef>& loops) {
  Buffer x("X", kInt, {7, 7});
  Builder code;
  code.Nest("i", {5, 5}, [&](const Indices& i) {
    loops = {Var::From(i[0]), Var::From(i[1])};
    code.Store(x, {i[0] + 1, i[1] + 1}, x({i[0] + 1 - up, i[1] + 1 - left}) + 1);
  });
  return PrimFuncNode{{x}, code.Finish()};
}

TEST(Queries, NameWhatIsMissing) {
  PrimFunc func = Stencil(4, 4, 1);
  EXPECT_THAT([&] { GetBlock(func, "D"); }, IsRefused("The blocks are [B, C]"));
  LoopRef gone = GetLoops(func, "C")[0];
  Split(func, gone, {kNone, 2});
  EXPECT_THAT([&] { Parallel(func, gone); }, IsRefused("call get_loops again"));
}

TEST(Split, InfersOneFactorAndGuardsTheRest) {
  const PrimFunc before = Matmul(20, 3, 5);
  PrimFunc func = before;
  auto parts = Split(func, GetLoops(func, "C")[0], {2, kNone, 3});
  EXPECT_EQ(AsInt(LoopOf(func, parts[1]).extent), 4);
  EXPECT_FALSE(IsInt(GetBlock(func, "C").As<Block>()->predicate, 1));
  EXPECT_TRUE(SameResults(before, func));
}

TEST(Split, LeavesNoGuardWhenEven) {
  PrimFunc func = Matmul(Var::Size("m") * 4, 6, 5);
  Split(func, GetLoops(func, "C")[1], {2, 3});
  Split(func, GetLoops(func, "C")[0], {kNone, 4});
  EXPECT_TRUE(IsInt(GetBlock(func, "C").As<Block>()->predicate, 1));
}

TEST(Split, RefusesBadFactors) {
  PrimFunc func = Matmul(20, 3, 5);
  LoopRef i = GetLoops(func, "C")[0];
  EXPECT_THAT([&] { Split(func, i, {kNone, kNone}); }, IsRefused("only one factor"));
  EXPECT_THAT([&] { Split(func, i, {kNone, 0}); }, IsRefused("positive"));
  EXPECT_THAT([&] { Split(func, i, {3, 6}); }, IsRefused("18 iterations"));
  EXPECT_THAT([&] { Split(func, i, {kNone, Var::Size("t", 1)}); }, IsRefused("no size of"));
  EXPECT_THAT([&] { Split(func, i, {Var::kMaxSize, Var::kMaxSize}); }, IsRefused("product"));
  Parallel(func, i);
  EXPECT_THAT([&] { Split(func, i, {4, 5}); }, IsRefused("already parallel"));
}

TEST(Split, GuardsAStoreOutsideAnyBlock) {
  std::vector<LoopRef> loops;
  const PrimFunc before = Wavefront(1, 1, loops);
  PrimFunc func = before;
  Split(func, loops[0], {kNone, 4});
  EXPECT_TRUE(SameResults(before, func));
}

TEST(Fuse, RefusesLoopsThatAreNotAdjacent) {
  PrimFunc func = Matmul(2, 3, 5);
  auto loops = GetLoops(func, "C");
  EXPECT_THAT([&] { Fuse(func, {loops[0], loops[2]}); }, IsRefused("not the only statement"));
}

TEST(Fuse, KeepsTwoNegativeExtentsEmpty) {
  Var n = Var::Size("n");
  Buffer x("X", kInt, {n});
  std::vector<LoopRef> loops;
  Builder code;
  code.Nest("i", {n - 3, n - 4}, [&](const Indices& i) {
    loops = {Var::From(i[0]), Var::From(i[1])};
    code.Store(x, {0}, x({0}) + 1);
  });
  const PrimFunc before = PrimFuncNode{{x}, code.Finish()};
  PrimFunc func = before;
  Fuse(func, loops);
  EXPECT_TRUE(SameResults(before, func, {{"n", 1}}));
  EXPECT_TRUE(SameResults(before, func, {{"n", 6}}));
}

TEST(Reorder, RefusesToReverseADependence) {
  std::vector<LoopRef> loops;
  PrimFunc func = Wavefront(1, -1, loops);
  EXPECT_THAT([&] { Reorder(func, {loops[1], loops[0]}); }, IsRefused("which another may read"));
  EXPECT_THAT([&] { Reorder(func, {loops[1], loops[1]}); }, IsRefused("given twice"));
}

TEST(Reorder, MovesReductionLoopsFreely) {
  const PrimFunc before = Matmul(3, 4, 7);
  PrimFunc func = before;
  auto loops = GetLoops(func, "C");
  auto k = Split(func, loops[2], {kNone, 3});
  Reorder(func, {k[1], loops[1], k[0], loops[0]});
  EXPECT_TRUE(GetLoops(func, "C")[0].same_as(k[1]));
  EXPECT_TRUE(SameResults(before, func));
}

TEST(Reorder, RefusesToRunAnInitLate) {
  PrimFunc func = Matmul(2, 3, 5);
  auto loops = GetLoops(func, "C");
  auto parts = Split(func, Fuse(func, {loops[1], loops[2]}), {kNone, 4});
  EXPECT_THAT([&] { Reorder(func, {parts[1], parts[0]}); }, IsRefused("init"));
}

TEST(Reorder, RefusesASumThatStopsAtALimit) {
  Buffer total("total", kInt, {});
  std::vector<LoopRef> loops;
  Builder code;
  code.Nest("k", {3, 4}, [&](const Indices& k) {
    loops = {Var::From(k[0]), Var::From(k[1])};
    Var term("term");
    Stmt add = Store{{}, total, {}, total({}) + CastTo(kInt, term)};
    code.Append(
        Block{{}, "sum", {{term, 12, IterKind::kReduce, k[0] * 4 + k[1]}}, total({}) < 9, {}, add});
  });
  PrimFunc func = PrimFuncNode{{total}, code.Finish()};
  EXPECT_THAT([&] { Reorder(func, {loops[1], loops[0]}); }, IsRefused("must stay inside"));
}

TEST(Parallel, RefusesAReductionLoop) {
  PrimFunc func = Matmul(2, 3, 5);
  LoopRef k = GetLoops(func, "C")[2];
  EXPECT_THAT([&] { Parallel(func, k); }, IsRefused("all write C[v_"));
  EXPECT_THAT([&] { Vectorize(func, k); }, IsRefused("Use rfactor("));
}

TEST(Parallel, TellsWhichLoopCarriesADependence) {
  std::vector<LoopRef> loops;
  const PrimFunc before = Wavefront(1, 0, loops);
  PrimFunc func = before;
  EXPECT_THAT([&] { Parallel(func, loops[0]); }, IsRefused("which another may read"));
  Parallel(func, loops[1]);
  Reorder(func, {loops[1], loops[0]});
  EXPECT_TRUE(SameResults(before, func));
}

TEST(Parallel, RefusesAScatter) {
  Buffer index("I", kInt, {4});
  Buffer y("Y", kInt, {4});
  LoopRef loop;
  Builder code;
  code.Serial("i", 4, [&](Expr i) {
    loop = Var::From(i);
    code.Store(y, {CastTo(kIndexType, index({i})) + i}, CastTo(kInt, i));
  });
  PrimFunc func = PrimFuncNode{{index, y}, code.Finish()};
  EXPECT_THAT([&] { Parallel(func, loop); }, IsRefused("may write the same Y["));
}

TEST(Vectorize, NeedsAConstantExtent) {
  PrimFunc func = Matmul(Var::Size("m"), 3, 5);
  LoopRef i = GetLoops(func, "C")[0];
  EXPECT_THAT([&] { Vectorize(func, i); }, IsRefused("not a constant"));
  EXPECT_THAT([&] { Unroll(func, i); }, IsRefused("not a constant"));
}

// The default kernels count on these steps being accepted for any shape.
TEST(ElementwiseSchedule, IsAlwaysAccepted) {
  Var n = Var::Size("n");
  Var m = Var::Size("m", 1);
  const std::vector<Expr> extents{0, 1, 3, 8, n, m, n * 2 + m, (n + 1) / 2, Min(n, 4), m - 1};
  for (size_t round = 0; round < 100; ++round) {
    te::Shape shape{extents[round % 10], extents[round / 10],
                    extents[(round * 7 + round / 10) % 10]};
    te::DefinitionBuilder define;
    Buffer sizes = define.Placeholder("S", kInt, {n, m});
    Buffer a = define.Placeholder("A", kInt, shape);
    Buffer b = define.Compute("B", shape, [&](const Indices& i) { return a(i) + 1; });
    const PrimFunc before = te::CreatePrimFunc(define.Finish({b}));
    SCOPED_TRACE(ListText(shape));

    PrimFunc flat = before;
    auto parts = Split(flat, Fuse(flat, GetLoops(flat, "B")), {kNone, 3, 4});
    EXPECT_NO_THROW(Parallel(flat, parts[0]));
    Vectorize(flat, parts[2]);
    EXPECT_TRUE(SameResults(before, flat, {{"n", 3}, {"m", 2}}));

    PrimFunc tiled = before;
    auto loops = GetLoops(tiled, "B");
    auto lanes = Split(tiled, loops[1], {kNone, 4});
    Reorder(tiled, {loops[2], lanes[0], lanes[1]});
    auto tasks = Split(tiled, Fuse(tiled, {loops[0], loops[2], lanes[0]}), {2, kNone});
    EXPECT_NO_THROW(Parallel(tiled, tasks[0]));
    Vectorize(tiled, lanes[1]);
    EXPECT_TRUE(SameResults(before, tiled, {{"n", 3}, {"m", 2}}));
  }
}

}  // namespace
}  // namespace tvm::schedule
