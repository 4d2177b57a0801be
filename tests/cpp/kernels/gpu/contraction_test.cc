#include <array>

#include "kernels/kernel_fixture.h"

namespace tvm::kernels {
namespace {

TEST(GpuGemm, HandlesEveryTailOfRowsColumnsAndDepth) {
  for (auto [rows, depth, columns] : std::vector<std::array<int64_t, 3>>{
           {5, 2, 5}, {16, 16, 16}, {17, 15, 33}, {31, 17, 12}, {65, 8, 20}}) {
    KernelCase c;
    Value product = c.Emit("matmul", {c.Input({rows, depth}), c.Weight({depth, columns})});
    Value biased = c.Emit("add", {product, c.Weight({columns})});
    EXPECT_EQ(c.CheckOnGpus({c.Emit("relu", {c.Emit("add", {biased, c.Input({rows, columns})})})}),
              "gemm");
  }
}

TEST(GpuGemm, HandlesSymbolicSizes) {
  for (auto [rows, depth, columns] :
       std::vector<std::array<int64_t, 3>>{{0, 3, 4}, {3, 0, 4}, {3, 4, 0}, {5, 17, 9}}) {
    KernelCase c;
    tir::Expr k = c.Symbol(depth);
    tir::Expr batch = c.Symbol(rows == 5 ? 2 : 1);
    EXPECT_EQ(c.CheckOnGpus({c.Emit("matmul", {c.Input({batch, c.Symbol(rows), k}),
                                               c.Input({batch, k, c.Symbol(columns)})})}),
              "gemm");
  }
}

TEST(GpuGemm, SumsNothingToZero) {
  KernelCase c;
  Value x = c.Input({7, 0});
  c.CheckOnGpus({c.Emit("matmul", {x, c.Weight({0, 9})}), c.Emit("matmul", {x, c.Input({0, 9})})});
}

TEST(GpuGemm, PacksWhicheverOperandIsConstant) {
  KernelCase c;
  EXPECT_EQ(c.CheckOnGpus({c.Emit("matmul", {c.Weight({19, 5}), c.Input({2, 5, 7})})}), "gemm");
}

TEST(GpuGemm, ReadsTransposesInPlaceAndStoresThroughThem) {
  KernelCase c;
  auto transposed = [&](const Exprs& shape) {
    return c.Emit("transpose", {c.Input(shape)}, {{"axes", Ints{1, 0}}});
  };
  Value product = c.Emit("matmul", {transposed({12, 8}), transposed({36, 12})});
  Value heads = c.Emit("reshape", {product}, {{"shape", Exprs{8, 3, 12}}});
  EXPECT_EQ(c.CheckOnGpus({c.Emit("transpose", {heads}, {{"axes", Ints{1, 0, 2}}})}), "gemm");
}

TEST(GpuGemm, SplitsALongSumWithFewOutputs) {
  KernelCase c;
  Value product = c.Emit("matmul", {c.Input({6, 701}), c.Weight({701, 7})});
  EXPECT_EQ(c.CheckOnGpus({c.Emit("relu", {c.Emit("add", {product, c.Weight({7})})})}), "gemm sum");
}

TEST(GpuConvolution, RunsLayersOnChannelsLast) {
  KernelCase c;
  Value a = c.Emit("relu", {c.Conv(c.Input({1, 3, 9, 8}), c.Weight({8, 3, 3, 3}), 2, 1)});
  Value b = c.Emit("add", {c.Conv(a, c.Weight({8, 8, 3, 3}), 1, 1), a});
  EXPECT_EQ(c.CheckOnGpus({c.Conv(b, c.Weight({5, 8, 1, 1}), 2, 0)}), "injective gemm gemm gemm");
}

TEST(GpuConvolution, HandlesGroupsDilationAndOtherRanks) {
  KernelCase c;
  Value grouped = c.Conv(c.Input({2, 6, 5, 4}), c.Weight({10, 3, 3, 2}), 1, 2, 2, 2);
  Value line = c.Conv(c.Input({1, 2, 23}), c.Weight({6, 2, 5}), 3, 0);
  Value volume = c.Conv(c.Input({1, 2, 2, 3, 2}), c.Input({5, 2, 2, 2, 2}), 1, 1);
  c.CheckOnGpus({grouped, line, volume});
}

TEST(GpuConvolution, HandlesSymbolicImages) {
  for (auto [height, width] : std::vector<std::array<int64_t, 2>>{{1, 1}, {4, 7}}) {
    KernelCase c;
    Value a = c.Conv(c.Input({c.Symbol(2), 2, c.Symbol(height), c.Symbol(width)}),
                     c.Weight({8, 2, 3, 3}), 2, 1);
    EXPECT_TRUE(c.CheckOnGpus({c.Conv(a, c.Weight({5, 8, 3, 3}), 1, 1)}).ends_with("gemm gemm"));
  }
}

TEST(GpuAttention, HandlesEveryTailAndEveryKindOfMask) {
  for (auto [queries, keys, depth, width] :
       std::vector<std::array<int64_t, 4>>{{2, 2, 2, 2}, {8, 16, 8, 32}, {9, 35, 5, 3}}) {
    for (bool symbolic : {false, true}) {
      KernelCase c;
      tir::Expr q = symbolic ? c.Symbol(queries) : queries;
      tir::Expr k = symbolic ? c.Symbol(keys) : keys;
      std::vector<Value> operands{c.Input({2, q, depth}), c.Input({2, k, depth}),
                                  c.Input({2, k, width})};
      auto with_mask = [&](const Value& mask) {
        return c.Emit("attention", {operands[0], operands[1], operands[2], mask}, {{"scale", 0.5}});
      };
      EXPECT_EQ(c.CheckOnGpus({with_mask(c.Input({2, 1, k})), with_mask(c.Input({q, k}))}),
                "attention attention");
    }
  }
}

TEST(GpuAttention, DropsTheProductsThatAreNotKept) {
  KernelCase c;
  const Value kept = c.Emit("less", {c.Input({9, 7}), c.Input({7})});
  EXPECT_EQ(
      c.CheckOnGpus({c.Emit("attention",
                            {c.Input({9, 3}), c.Input({7, 3}), c.Input({7, 5}), c.Input({7}), kept},
                            {{"scale", 0.5}})}),
      "attention");
}

TEST(GpuAttention, HandlesOneQueryOneKeyAndNoKeys) {
  for (auto [queries, keys] : std::vector<std::array<int64_t, 2>>{{1, 9}, {9, 1}, {3, 0}}) {
    for (bool symbolic : {false, true}) {
      KernelCase c;
      tir::Expr k = symbolic ? c.Symbol(keys) : keys;
      c.CheckOnGpus(
          {c.Emit("attention", {c.Input({2, queries, 9}), c.Input({2, k, 9}), c.Input({2, k, 10})},
                  {{"scale", 1.0}})});
    }
  }
}

}  // namespace
}  // namespace tvm::kernels
