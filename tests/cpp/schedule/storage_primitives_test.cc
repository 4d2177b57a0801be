#include "lower/lower.h"
#include "schedule/programs.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::schedule {
namespace {

using namespace tir;
using te::Indices;
using testing::ElementsAre;

/// The shape that lowering gives the one buffer of this name.
std::vector<int64_t> LoweredShape(const PrimFunc& func, const std::string& name) {
  std::vector<int64_t> shape;
  VisitStmts(lower::Lower(func, target::Target{})->body, [&](const Stmt& stmt) {
    const auto* allocate = stmt.As<Allocate>();
    if (!allocate || allocate->buffer->name != name) return;
    for (const Expr& extent : allocate->buffer->shape) shape.push_back(*AsInt(extent));
  });
  return shape;
}

TEST(StorageAlign, PadsTheRowsOfTheShrunkBuffer) {
  const PrimFunc before = Stencil(6, 8, 2);
  PrimFunc func = before;
  ComputeAt(func, "B", GetLoops(func, "C")[0]);
  EXPECT_THAT(LoweredShape(func, "B"), ElementsAre(3, 8));
  StorageAlign(func, "B", 0, 0, 8, 1);
  EXPECT_THAT(LoweredShape(func, "B"), ElementsAre(3, 9));
  EXPECT_TRUE(SameResults(before, func));
  EXPECT_THAT([&] { StorageAlign(func, "B", 0, 2, 8, 1); }, IsRefused("axis is 2"));
}

TEST(RollingBuffer, KeepsAWindowAndSkipsTheOverlap) {
  const PrimFunc before = Stencil(7, 4, 2);
  PrimFunc func = before;
  EXPECT_THAT([&] { RollingBuffer(func, "B", 0); }, IsRefused("Use compute_at first"));
  const LoopRef tiles = Split(func, GetLoops(func, "C")[0], {std::nullopt, 2})[0];
  ComputeAt(func, "B", tiles);
  RollingBuffer(func, "B", 0);
  EXPECT_THAT(LoweredShape(func, "B"), ElementsAre(4, 4));
  EXPECT_THAT(Text(GetBlock(func, "B").As<Block>()->predicate), testing::HasSubstr("2 <= ax0"));
  EXPECT_TRUE(SameResults(before, func));
  EXPECT_THAT([&] { Parallel(func, tiles); }, IsRefused("cannot be parallel"));
}

TEST(Pipeline, GivesEachStageACopyOfATile) {
  const PrimFunc before = Stencil(5, 4, 0);
  PrimFunc func = before;
  const LoopRef rows = GetLoops(func, "C")[0];
  ComputeAt(func, "B", rows);
  EXPECT_THAT(
      [&] {
        Pipeline(func, rows, {1, 0}, {0, 1});
      },
      IsRefused("would not keep their order"));
  EXPECT_THAT(
      [&] {
        Pipeline(func, rows, {0, 0}, {1, 0});
      },
      IsRefused("would not keep their order"));
  EXPECT_THAT([&] { Pipeline(func, rows, {0}, {0}); }, IsRefused("the loop has 2 statements"));
  Pipeline(func, rows, {0, 2}, {0, 1});
  EXPECT_THAT(LoweredShape(func, "B"), ElementsAre(3, 1, 4));
  EXPECT_TRUE(SameResults(before, func));
}

TEST(Merge, NeedsEachIterationToUseOnlyItsOwn) {
  te::DefinitionBuilder define;
  const Buffer a = define.Placeholder("A", kInt, {4, 4});
  const Buffer b = define.Compute("B", {4, 4}, [&](const Indices& i) { return a(i) * 2; });
  const Buffer c = define.Compute("C", {4, 4}, [&](const Indices& i) {
    return b({i[0], 3 - i[1]});
  });
  const Buffer d = define.Compute("D", {4, 4}, [&](const Indices& i) { return c(i) + 1; });
  const PrimFunc before = te::CreatePrimFunc(define.Finish({d}));
  PrimFunc func = before;
  auto merge = [&](const BlockRef& other, size_t depth) {
    Merge(func, {GetLoops(func, "B")[depth], GetLoops(func, other)[depth]});
  };
  EXPECT_THAT([&] { merge("C", 1); }, IsRefused("which another may read"));
  EXPECT_THAT([&] { merge("D", 0); }, IsRefused("would come before C["));
  merge("C", 0);
  EXPECT_TRUE(GetLoops(func, "B")[0].same_as(GetLoops(func, "C")[0]));
  EXPECT_TRUE(SameResults(before, func));
}

TEST(Reindex, ReadsNothingWhereAnAxisThatTheCopyLacksIsEmpty) {
  const Var n = Var::Size("n");
  te::DefinitionBuilder define;
  const Buffer a = define.Placeholder("A", kInt, {n});
  const Buffer b = define.Compute("B", {n}, [&](const Indices&) { return a({0}); });
  const PrimFunc before = te::CreatePrimFunc(define.Finish({b}));
  PrimFunc func = before;
  Reindex(func, "B", {0, false});
  for (int size : {0, 3}) EXPECT_TRUE(SameResults(before, func, {{"n", size}}));
}

TEST(LoopPartition, CoversSizesBelowItsFactors) {
  const PrimFunc before = Matmul(2, 2, Var::Size("p"));
  PrimFunc func = before;
  EXPECT_EQ(LoopPartition(func, GetLoops(func, "C")[2], {2, 3}).size(), 3U);
  EXPECT_EQ(GetChildBlocks(func, kRootBlock).size(), 3U);
  for (int depth : {0, 1, 4, 7}) EXPECT_TRUE(SameResults(before, func, {{"p", depth}}));
}

TEST(UnrollSmallLoops, StopsAtTheLimit) {
  PrimFunc func = Matmul(2, 4, 4);
  const std::vector<LoopRef> loops = GetLoops(func, "C");
  UnrollSmallLoops(func, loops[0], 32);  // The init and the update are two steps.
  std::vector<ForKind> kinds;
  for (const LoopRef& loop : loops) kinds.push_back(GetLoop(func, loop).As<For>()->kind);
  EXPECT_THAT(kinds, ElementsAre(ForKind::kSerial, ForKind::kUnrolled, ForKind::kUnrolled));
}

}  // namespace
}  // namespace tvm::schedule
