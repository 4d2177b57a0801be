#include <array>

#include "kernel_fixture.h"

namespace tvm::kernels {
namespace {

/// A pointwise convolution to `channels`, with a bias that padding must not get.
Value Pointwise(KernelCase& c, const Value& x, int64_t channels) {
  Value y = c.Conv(x, c.Weight({channels, graph::StaticShape({x.shape()[1]})[0], 1, 1}), 1, 0);
  return c.Emit("add", {y, c.Weight({channels, 1, 1})});
}

Value Depthwise(KernelCase& c, const Value& x, int64_t taps, int64_t stride, int64_t dilation = 1) {
  const int64_t channels = graph::StaticShape({x.shape()[1]})[0];
  Value weight = c.Weight({channels, 1, taps, taps});
  return c.Emit("relu", {c.Conv(x, weight, stride, taps / 2 * dilation, channels, dilation)});
}

TEST(Sliding, RunsDepthwiseConvolutionAcrossChannels) {
  for (auto [channels, width, taps, stride, dilation] :
       std::vector<std::array<int64_t, 5>>{{4, 3, 3, 1, 1},
                                           {8, 25, 3, 2, 1},
                                           {17, 11, 3, 1, 2},
                                           {7, 13, 5, 1, 1},
                                           {9, 1, 7, 1, 1},
                                           {133, 2, 3, 1, 1}}) {
    KernelCase c;
    EXPECT_EQ(c.Check({Depthwise(c, c.Input({1, channels, 3, width}), taps, stride, dilation)}),
              "injective sliding");
  }
}

TEST(Sliding, HandlesLongFiltersAlongSymbolicLines) {
  for (int64_t length : {1, 8, 15, 23}) {
    KernelCase c;
    Value x = c.Input({c.Symbol(1), 5, c.Symbol(length)});
    EXPECT_EQ(c.Check({c.Conv(x, c.Weight({5, 1, 17}), 1, 8, 5)}), "injective sliding");
  }
}

TEST(Sliding, PacksFiltersThatAreNoConstants) {
  KernelCase c;
  EXPECT_EQ(c.Check({c.Conv(c.Input({2, 5, 3, 3, 4}), c.Input({5, 1, 2, 3, 2}), 1, 0, 5)}),
            "injective injective pack sliding");
}

TEST(Sliding, SharesInputsAmongTheFiltersOfANarrowGroup) {
  for (auto [groups, channels, filters] :
       std::vector<std::array<int64_t, 3>>{{5, 4, 4}, {3, 2, 8}, {7, 1, 2}, {3, 2, 6}, {1, 9, 3}}) {
    KernelCase c;
    Value x = c.Input({1, groups * channels, 2, 7});
    EXPECT_EQ(c.Check({c.Conv(x, c.Weight({groups * filters, channels, 3, 3}), 1, 1, groups)}),
              "injective sliding");
  }
}

TEST(Sliding, LeavesWideAndUnevenGroupsToTheProduct) {
  for (int64_t filters : {5, 16}) {
    KernelCase c;
    EXPECT_EQ(c.Check({c.Conv(c.Input({1, 4, 9}), c.Weight({2 * filters, 2, 3}), 1, 1, 2)}),
              "injective gemm");
  }
}

TEST(Chained, KeepsTheLinesBetweenAProductAndItsWindows) {
  for (auto [channels, height, width, taps, stride, dilation] : std::vector<std::array<int64_t, 6>>{
           {16, 13, 6, 3, 1, 1}, {25, 9, 13, 3, 2, 1}, {31, 7, 5, 5, 2, 1}, {17, 11, 7, 3, 1, 2}}) {
    KernelCase c;
    Value x = Pointwise(c, c.Input({2, 2, height, width}), channels);
    EXPECT_EQ(c.Check({Depthwise(c, x, taps, stride, dilation)}), "chained");
  }
}

TEST(Chained, PadsAPoolingWithItsOwnFill) {
  for (const char* pool : {"max_pool", "average_pool"}) {
    KernelCase c;
    Value x = c.Conv(c.Input({1, 1, 18, 13}), c.Weight({17, 1, 3, 3}), 2, 1);
    EXPECT_EQ(c.Check({c.Pool(pool, x, 3, 2, 1)}), "injective chained");
  }
}

TEST(Chained, PoolsWindowsThatOnlyTouch) {
  for (int64_t window : {2, 3}) {
    KernelCase c;
    Value x = c.Conv(c.Input({1, 1, 19, 14}), c.Weight({17, 1, 3, 3}), 1, 0);
    EXPECT_EQ(c.Check({c.Pool("max_pool", x, window, window, 0)}), "chained");
  }
}

TEST(Chained, ProjectsEachLineAndAddsAResidual) {
  for (bool symbolic : {false, true}) {
    KernelCase c;
    auto size = [&](int64_t value) { return symbolic ? c.Symbol(value) : tir::Expr(value); };
    Value x = c.Input({size(2), 3, size(9), size(7)});
    Value y = Pointwise(c, Depthwise(c, Pointwise(c, x, 26), 3, 1), 3);
    EXPECT_EQ(c.Check({c.Emit("add", {y, x})}), "chained");
  }
}

TEST(Chained, StoresWhatSomethingElseReads) {
  for (bool is_product : {true, false}) {
    KernelCase c;
    Value wide = Pointwise(c, c.Input({1, 2, 9, 6}), 16);
    Value windows = Depthwise(c, wide, 3, 1);
    EXPECT_EQ(c.Check({c.Emit("add", {Pointwise(c, windows, 16), is_product ? wide : windows})}),
              is_product ? "gemm sliding gemm" : "chained gemm");
  }
}

TEST(Chained, EndsBeforeAProductThatSkipsOrMixesPixels) {
  for (auto [taps, stride] : std::vector<std::array<int64_t, 2>>{{1, 2}, {2, 1}}) {
    KernelCase c;
    Value x = Depthwise(c, Pointwise(c, c.Input({1, 2, 9, 6}), 16), 3, 1);
    EXPECT_EQ(c.Check({c.Conv(x, c.Weight({9, 16, taps, taps}), stride, 0)}), "chained gemm");
  }
}

TEST(Chained, DoesNotMistakeTransposedImagesForTheProducts) {
  KernelCase c;
  Value x = Pointwise(c, c.Input({1, 2, 7, 7}), 16);
  Value mirrored = c.Emit("transpose", {x}, {{"axes", Ints{0, 1, 3, 2}}});
  EXPECT_EQ(c.Check({Depthwise(c, mirrored, 3, 1)}), "gemm sliding");
}

}  // namespace
}  // namespace tvm::kernels
