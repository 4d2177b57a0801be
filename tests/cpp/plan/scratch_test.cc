#include "plan/scratch.h"

#include <gtest/gtest.h>

#include <random>

#include "arith/analyzer.h"
#include "tir/op.h"
#include "tir/traverse.h"

namespace tvm::plan {
namespace {

int64_t ValueAt(const tir::Expr& expr, const tir::VarMap& sizes) {
  return tir::AsInt(arith::Simplify(tir::Substitute(expr, sizes))).value();
}

void ExpectNoOverlap(const std::vector<Lifetime>& lifetimes, const tir::VarMap& sizes,
                     int64_t largest_bin = INT64_MAX) {
  const ScratchLayout layout = LayOutScratch(lifetimes, largest_bin);
  std::vector<int64_t> bin_starts{0};
  for (const tir::Expr& bytes : layout.bin_bytes) {
    ASSERT_LE(tir::AsInt(bytes).value_or(0), largest_bin);
    bin_starts.push_back(bin_starts.back() + ValueAt(bytes, sizes));
  }
  std::vector<std::pair<int64_t, int64_t>> ranges;
  for (size_t i = 0; i < lifetimes.size(); ++i) {
    const int64_t begin = bin_starts[layout.positions[i].bin] + layout.positions[i].offset;
    const int64_t end = begin + ValueAt(lifetimes[i].bytes, sizes);
    ASSERT_EQ(begin % 64, 0);
    ASSERT_LE(end, bin_starts.back());
    for (size_t j = 0; j < i; ++j) {
      if (lifetimes[j].last < lifetimes[i].first) continue;
      ASSERT_GE(std::max(begin, ranges[j].first), std::min(end, ranges[j].second))
          << "tensors " << j << " and " << i;
    }
    ranges.emplace_back(begin, end);
  }
}

TEST(Scratch, NoTwoLiveTensorsOverlap) {
  const tir::Var n = tir::Var::Size("n");
  const tir::Var m = tir::Var::Size("m");
  const std::vector<tir::Expr> sizes{0,    1,     64,     65,        1000,  4096,
                                     9973, n * 4, n * 12, n * m * 4, m + 1, n * n};
  std::mt19937 random(1);
  for (int trial = 0; trial < 100; ++trial) {
    std::vector<Lifetime> lifetimes;
    for (int position = 0; position < 30; position += static_cast<int>(random() % 2)) {
      const int span = static_cast<int>(random() % (random() % 4 == 0 ? 20 : 3));
      lifetimes.push_back({sizes[random() % sizes.size()], position, position + span});
    }
    ExpectNoOverlap(lifetimes, {{n, trial % 5}, {m, 1000}});
    ExpectNoOverlap(lifetimes, {{n, 997}, {m, trial % 3}});
    ExpectNoOverlap(lifetimes, {{n, 5}, {m, 7}}, /*largest_bin=*/10240);
  }
}

TEST(Scratch, AChainNeedsRoomForTwoTensors) {
  const tir::Var n = tir::Var::Size("n");
  for (const tir::Expr& bytes : {tir::Expr(6400), n * 64}) {
    std::vector<Lifetime> chain;
    for (int position = 0; position < 100; ++position) {
      chain.push_back({bytes, position, position + 1});
    }
    int64_t total = 0;
    for (const tir::Expr& bin : LayOutScratch(chain).bin_bytes) total += ValueAt(bin, {{n, 100}});
    EXPECT_EQ(total, 2 * 6400);
  }
}

TEST(Scratch, TheMemoryFreedLastIsUsedFirst) {
  for (const tir::Expr& bytes : {tir::Expr(128), tir::Var::Size("n") * 4}) {
    const ScratchLayout layout =
        LayOutScratch({{bytes, 0, 1}, {bytes, 0, 9}, {bytes, 0, 2}, {bytes, 0, 9}, {bytes, 3, 4}});
    EXPECT_EQ(layout.positions[4].bin, layout.positions[2].bin);
    EXPECT_EQ(layout.positions[4].offset, layout.positions[2].offset);
  }
}

}  // namespace
}  // namespace tvm::plan
