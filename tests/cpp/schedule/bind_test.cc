#include "schedule/programs.h"
#include "support/text.h"
#include "tir/op.h"

namespace tvm::schedule {
namespace {

using namespace tir;
using testing::HasSubstr;

std::vector<LoopRef> Tiles(PrimFunc& func, const LoopRef& loop, const std::vector<int>& sizes) {
  std::vector<std::optional<Expr>> factors{std::nullopt};
  factors.insert(factors.end(), sizes.begin(), sizes.end());
  return Split(func, loop, factors);
}

std::vector<LoopRef> LastTwoLoops(const PrimFunc& func, const BlockRef& block) {
  std::vector<LoopRef> loops = GetLoops(func, block);
  return {loops.end() - 2, loops.end()};
}

int64_t ExtentOf(const PrimFunc& func, const LoopRef& loop) {
  return *AsInt(GetLoop(func, loop).As<For>()->extent);
}

/// A block of 2 x 2 threads makes 4 x 4 results, from 4 terms at a time.
struct TiledMatmul {
  explicit TiledMatmul(const PrimFunc& matmul, Scope sums = Scope::kLocal) : func(matmul) {
    result = CacheWrite(func, "C", 0, sums);
    std::vector<LoopRef> loops = GetLoops(func, "C");
    i = Tiles(func, loops[0], {2, 2});
    j = Tiles(func, loops[1], {2, 2});
    k = Tiles(func, loops[2], {4});
    Reorder(func, {i[0], j[0], i[1], j[1], k[0], k[1], i[2], j[2]});
    BindToAxis(func, i[0], "blockIdx.y");
    BindToAxis(func, j[0], "blockIdx.x");
    BindToAxis(func, i[1], "threadIdx.y");
    BindToAxis(func, j[1], "threadIdx.x");
    ReverseComputeAt(func, result, j[1]);
  }

  BlockRef Stage(int operand, Scope scope) {
    BlockRef cache = CacheRead(func, "C", operand, scope);
    ComputeAt(func, cache, k[0]);
    return cache;
  }

  PrimFunc func;
  BlockRef result;
  std::vector<LoopRef> i, j, k;
};

TEST(Bind, ThreadsFetchSharedTilesTogether) {
  const Expr n = Var::Size("n");
  for (const PrimFunc& before : {Matmul(8, 8, 8), Matmul(5, 7, 6), Matmul(n, 6, n)}) {
    TiledMatmul tiled(before);
    PrimFunc& func = tiled.func;
    for (int operand : {0, 1}) {
      LoopRef fused = Fuse(func, LastTwoLoops(func, tiled.Stage(operand, Scope::kShared)));
      EXPECT_EQ(ExtentOf(func, fused), 16);
      std::vector<LoopRef> parts = Tiles(func, fused, {2, 2, 2 + operand});
      BindToAxis(func, parts[1], "threadIdx.y");
      BindToAxis(func, parts[2], "threadIdx.x");
      Vectorize(func, parts[3]);
    }
    ComputeAt(func, CacheRead(func, "C", 0, Scope::kLocal), tiled.k[1]);
    DecomposeReduction(func, "C", tiled.k[0]);
    EXPECT_TRUE(SameResults(before, func, {{"n", 5}}));
    EXPECT_THAT(Text(func), HasSubstr(R"(for i1_1 in T.thread_binding(2, thread="threadIdx.x"):)"));
    EXPECT_THAT(Text(func), HasSubstr(R"("int32", scope="shared"))"));
  }
}

TEST(Bind, AConsumerOfASharedBufferTakesWhatAllThreadsMade) {
  const PrimFunc before = Matmul(6, 8, 5);
  TiledMatmul tiled(before, Scope::kShared);
  LoopRef fused = Fuse(tiled.func, LastTwoLoops(tiled.func, tiled.result));
  EXPECT_EQ(ExtentOf(tiled.func, fused), 16);
  BindToAxis(tiled.func, Tiles(tiled.func, fused, {2})[1], "threadIdx.x");
  EXPECT_TRUE(SameResults(before, tiled.func));
}

TEST(Bind, ThreadsShareOnlyWorkThatIsTheSameForAll) {
  TiledMatmul tiled(Matmul(8, 8, 8));
  LoopRef of_a = LastTwoLoops(tiled.func, tiled.Stage(0, Scope::kLocal))[0];
  EXPECT_THAT([&] { BindToAxis(tiled.func, of_a, "threadIdx.y"); },
              IsRefused("but that depends on i0_1"));
  EXPECT_THAT([&] { BindToAxis(tiled.func, of_a, "threadIdx.x"); },
              IsRefused("each has its own A_local"));
}

TEST(Bind, ThreadsMayNotEachAddToOneSharedElement) {
  te::DefinitionBuilder define;
  Buffer a = define.Placeholder("A", kInt, {4, 8});
  Buffer sum = define.Reduce("S", BinaryOp::kAdd, {4}, {8}, [&](const auto& i, const auto& k) {
    return a({i[0], k[0]});
  });
  Buffer b = define.Compute("B", {4, 8}, [&](const te::Indices& i) { return a(i) - sum({i[0]}); });
  const PrimFunc before = te::CreatePrimFunc(define.Finish({b}));
  PrimFunc func = before;
  ComputeInline(func, CacheWrite(func, "S", 0, Scope::kShared));
  std::vector<LoopRef> loops = GetLoops(func, "B");
  BindToAxis(func, loops[0], "blockIdx.x");
  BindToAxis(func, loops[1], "threadIdx.x");
  EXPECT_THAT([&] { ComputeAt(func, "S", loops[1]); }, IsRefused("all threads have one copy"));
  ComputeAt(func, "S", loops[0]);
  BindToAxis(func, GetLoops(func, "S").back(), "threadIdx.x");
  EXPECT_TRUE(SameResults(before, func));
}

TEST(Bind, AReductionGoesToThreadsButNotToBlocks) {
  const PrimFunc before = Matmul(3, 2, 10);
  PrimFunc func = before;
  std::vector<LoopRef> k = Tiles(func, GetLoops(func, "C")[2], {4});
  for (const char* axis : {"blockIdx.x", "vthread.x"}) {
    EXPECT_THAT([&] { BindToAxis(func, k[1], axis); },
                IsRefused("iterations of k0_1 all write C["));
  }
  BindToAxis(func, k[1], "threadIdx.x");
  EXPECT_TRUE(SameResults(before, func));
}

TEST(Bind, LoopsNestAsAGpusDo) {
  PrimFunc func = Matmul(Var::Size("n"), 4, 4);
  std::vector<LoopRef> loops = GetLoops(func, "C");
  EXPECT_THAT([&] { BindToAxis(func, loops[0], "threadIdx.x"); }, IsRefused("not a constant"));
  BindToAxis(func, loops[0], "blockIdx.x");
  EXPECT_THAT([&] { BindToAxis(func, loops[1], "blockIdx.x"); },
              IsRefused("i1 cannot be bound to blockIdx.x inside i0"));
  EXPECT_THAT([&] { Tiles(func, loops[0], {2}); }, IsRefused("already bound to blockIdx.x"));
  BindToAxis(func, loops[1], "threadIdx.x");
  EXPECT_THAT(
      [&] {
        Reorder(func, {loops[1], loops[0]});
      },
      IsRefused("inside i1, which is bound to threadIdx.x"));
  EXPECT_THAT([&] { Parallel(func, loops[0]); }, IsRefused("inside i0, which is parallel"));
}

}  // namespace
}  // namespace tvm::schedule
