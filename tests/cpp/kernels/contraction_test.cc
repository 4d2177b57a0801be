#include <array>

#include "kernel_fixture.h"

namespace tvm::kernels {
namespace {

TEST(Gemm, HandlesEveryTailOfRowsColumnsAndDepth) {
  for (auto [rows, depth, columns] : std::vector<std::array<int64_t, 3>>{{2, 1, 2},
                                                                         {5, 7, 15},
                                                                         {6, 8, 16},
                                                                         {7, 9, 17},
                                                                         {13, 11, 24},
                                                                         {49, 5, 33},
                                                                         {290, 9, 19}}) {
    KernelCase c;
    Value product = c.Emit("matmul", {c.Input({rows, depth}), c.Weight({depth, columns})});
    Value biased = c.Emit("add", {product, c.Weight({columns})});
    EXPECT_EQ(c.Check({c.Emit("relu", {c.Emit("add", {biased, c.Input({rows, columns})})})}),
              "gemm");
  }
}

TEST(Gemm, HandlesSymbolicSizes) {
  for (auto [rows, depth, columns] : std::vector<std::array<int64_t, 3>>{
           {0, 3, 4}, {3, 0, 4}, {3, 4, 0}, {1, 1, 1}, {5, 9, 17}, {6, 4, 16}, {8, 3, 35}}) {
    KernelCase c;
    tir::Expr k = c.Symbol(depth);
    tir::Expr batch = c.Symbol(2);
    EXPECT_EQ(c.Check({c.Emit("matmul", {c.Input({batch, c.Symbol(rows), k}),
                                         c.Input({batch, k, c.Symbol(columns)})})}),
              "pack gemm");
  }
}

TEST(Gemm, PacksWhicheverOperandIsConstant) {
  KernelCase c;
  EXPECT_EQ(c.Check({c.Emit("matmul", {c.Weight({19, 5}), c.Input({2, 5, 7})})}), "gemm");
}

TEST(Gemm, IsFoundInASumOfBroadcastProducts) {
  KernelCase c;
  Value products = c.Emit("multiply", {c.Input({7, 1, 9}), c.Weight({1, 17, 9})});
  EXPECT_EQ(c.Check({c.Emit("sum", {products}, {{"axes", Ints{2}}, {"keepdims", int64_t{0}}})}),
            "gemm");
}

TEST(Gemm, ReadsTransposesInPlaceAndStoresThroughThem) {
  KernelCase c;
  Value x = c.Emit("transpose", {c.Input({5, 7})}, {{"axes", Ints{1, 0}}});
  Value heads =
      c.Emit("reshape", {c.Emit("matmul", {x, c.Weight({5, 36})})}, {{"shape", Exprs{7, 3, 12}}});
  EXPECT_EQ(c.Check({c.Emit("transpose", {heads}, {{"axes", Ints{1, 0, 2}}})}), "gemm");
}

TEST(Gemv, PacksOnlyAConstantMatrix) {
  KernelCase c;
  Value row = c.Input({1, 37});
  Value matrix = c.Input({37, 41});
  EXPECT_EQ(c.Check({c.Emit("matmul", {row, c.Weight({37, 70})}), c.Emit("matmul", {row, matrix}),
                     c.Emit("matmul", {matrix, c.Input({41, 1})})}),
            "gemv window rows");
}

TEST(Convolution, KeepsChannelsLastAndBordersBetweenLayers) {
  KernelCase c;
  Value a = c.Emit("relu", {c.Conv(c.Input({1, 3, 9, 8}), c.Weight({9, 3, 3, 3}), 2, 1)});
  Value b = c.Emit("add", {c.Conv(a, c.Weight({9, 9, 3, 3}), 1, 1), a});
  EXPECT_EQ(c.Check({c.Conv(b, c.Weight({5, 9, 1, 1}), 2, 0)}), "injective gemm gemm gemm");
}

TEST(Convolution, HandlesGroupsDilationAndOtherRanks) {
  KernelCase c;
  Value grouped = c.Conv(c.Input({2, 6, 5, 4}), c.Weight({10, 3, 3, 2}), 1, 2, 2, 2);
  Value line = c.Conv(c.Input({1, 2, 13}), c.Weight({9, 2, 5}), 3, 0);
  Value volume = c.Conv(c.Input({1, 2, 3, 3, 4}), c.Input({9, 2, 2, 2, 2}), 1, 1);
  EXPECT_EQ(c.Check({grouped, line, volume}), "injective gemm gemm injective pack gemm");
}

TEST(Convolution, HasBordersOnSymbolicImages) {
  for (auto [height, width] : std::vector<std::array<int64_t, 2>>{{1, 1}, {4, 7}, {5, 6}}) {
    KernelCase c;
    Value a = c.Conv(c.Input({c.Symbol(2), 2, c.Symbol(height), c.Symbol(width)}),
                     c.Weight({8, 2, 3, 3}), 2, 1);
    Value b = c.Conv(a, c.Weight({8, 1, 3, 3}), 2, 1, 8);
    EXPECT_EQ(c.Check({c.Conv(b, c.Weight({9, 8, 2, 3}), 1, 1)}), "injective chained gemm");
  }
}

TEST(Winograd, HandlesPatchesAndPanelsThatOverhang) {
  KernelCase c;
  Value x = c.Conv(c.Input({1, 1, 7, 12}), c.Weight({33, 1, 1, 1}), 1, 0);
  EXPECT_EQ(c.Check({c.Emit("relu", {c.Conv(x, c.Weight({31, 33, 3, 3}), 1, 1)})}),
            "gemm winograd");
}

TEST(Winograd, ReadsRepeatedPixelsWhereTheyLie) {
  KernelCase c;
  Value x = c.Conv(c.Input({1, 1, 7, 4}), c.Weight({33, 1, 1, 1}), 1, 0);
  Value larger = c.Emit("repeat", {x}, {{"repeats", Ints{1, 1, 1, 3}}});
  EXPECT_EQ(c.Check({c.Conv(larger, c.Weight({31, 33, 3, 3}), 1, 1)}), "gemm winograd");
}

TEST(Winograd, PoolsTheSquaresOfAPatch) {
  KernelCase c;
  Value x = c.Conv(c.Input({c.Symbol(1), 1, 7, 11}), c.Weight({33, 1, 1, 1}), 1, 0);
  Value y = c.Emit("relu", {c.Conv(x, c.Weight({31, 33, 3, 3}), 1, 1)});
  EXPECT_EQ(c.Check({c.Pool("max_pool", y, 2, 2, 0)}), "gemm winograd");
}

}  // namespace
}  // namespace tvm::kernels
