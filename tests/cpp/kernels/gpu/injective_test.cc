#include <array>

#include "graph/constant.h"
#include "kernels/kernel_fixture.h"

namespace tvm::kernels {
namespace {

Value Slice(KernelCase& c, const Value& x, const Exprs& begins, const Exprs& extents) {
  return c.Emit("slice", {x},
                {{"begins", begins}, {"extents", extents}, {"steps", Exprs(begins.size(), 1)}});
}

Value Transposed(KernelCase& c, const Value& x, const Ints& axes) {
  return c.Emit("transpose", {x}, {{"axes", axes}});
}

TEST(GpuInjective, HandlesEveryTailOfBlocksAndVectors) {
  for (int64_t length : {0, 1, 6, 8, 1025}) {
    for (bool symbolic : {false, true}) {
      KernelCase c;
      tir::Expr columns = symbolic ? c.Symbol(length) : length;
      Value x = c.Input({3, columns});
      EXPECT_EQ(c.CheckOnGpus({c.Emit("add", {x, c.Input({columns})}), c.Emit("relu", {x})}),
                "injective injective");
    }
  }
}

TEST(GpuInjective, CopiesASliceThatMayNotBeAligned) {
  KernelCase c;
  Value x = c.Input({4, 6});
  tir::Expr width = c.Symbol(4);
  EXPECT_EQ(c.CheckOnGpus({Slice(c, x, {2, 0}, {2, 6}), Slice(c, x, {1, 0}, {2, 6}),
                           Slice(c, c.Input({2, width}), {1, 0}, {1, width}),
                           Slice(c, c.Input({2, width, 4}), {1, 0, 0}, {1, width, 4})}),
            "view injective injective view");
}

TEST(GpuInjective, JoinsMoreTensorsThanAKernelTakes) {
  KernelCase c;
  std::vector<Value> pieces;
  for (int64_t i = 0; i < 70; ++i) pieces.push_back(c.Input({2, 1 + i % 3}));
  c.CheckOnGpus({c.Emit("concat", pieces, {{"axis", int64_t{1}}})});
}

TEST(GpuInjective, FusesNoMoreTensorsThanAKernelTakes) {
  KernelCase c;
  Value chain = c.Input({5});
  Value epilogue = c.Emit("softmax", {c.Input({5})}, {{"axis", int64_t{0}}});
  for (int i = 0; i < 70; ++i) {
    chain = c.Emit("add", {chain, c.Input({5})});
    epilogue = c.Emit("add", {epilogue, c.Input({5})});
  }
  c.CheckOnGpus({chain, epilogue});
}

TEST(GpuTranspose, HandlesSquaresThatOverhang) {
  for (auto [rows, columns] : std::vector<std::array<int64_t, 2>>{{8, 9}, {32, 64}, {33, 31}}) {
    for (bool symbolic : {false, true}) {
      KernelCase c;
      tir::Expr m = symbolic ? c.Symbol(rows) : rows;
      tir::Expr n = symbolic ? c.Symbol(columns) : columns;
      EXPECT_EQ(c.CheckOnGpus({Transposed(c, c.Input({2, m, n}), {0, 2, 1})}), "transpose");
    }
  }
}

TEST(GpuTranspose, StagesOnlyWhatLiesAcrossTheOutput) {
  KernelCase c;
  Value sum = c.Input({9, 35});
  for (int i = 0; i < 5; ++i) sum = c.Emit("add", {Transposed(c, c.Input({35, 9}), {1, 0}), sum});
  EXPECT_EQ(c.CheckOnGpus({sum, Transposed(c, c.Input({9, 10, 8}), {1, 0, 2}),
                           Transposed(c, c.Input({3, 40}), {1, 0})}),
            "transpose injective injective");
}

TEST(GpuBorder, IsWrittenByEachKindOfKernel) {
  KernelCase c;
  auto padded = [&](const Value& x) { return c.Pool("average_pool", x, 3, 2, 1); };
  Value x = c.Input({2, 8, 3, 4});
  Value conv = c.Conv(x, c.Weight({12, 8, 1, 1}), 1, 0);
  EXPECT_EQ(
      c.CheckOnGpus({padded(padded(x)), padded(conv),
                     padded(c.Emit("softmax", {c.Input({1, 2, 2, 40})}, {{"axis", int64_t{3}}}))}),
      "gemm injective window window window rows window");
}

TEST(GpuBorder, SurroundsATensorWithNoElements) {
  for (bool symbolic : {false, true}) {
    KernelCase c;
    Value x = c.Input({1, 4, symbolic ? c.Symbol(0) : 0, 3});
    c.CheckOnGpus({c.Conv(x, c.Weight({4, 1, 1, 1}), 1, 1, 4)});
  }
}

TEST(GpuProcedure, GivesEachLineAThreadAndReportsALongOne) {
  KernelCase c;
  auto scan = [&](const Exprs& shape) {
    return c.Emit("cumsum", {c.Input(shape)}, {{"axis", int64_t{1}}});
  };
  EXPECT_EQ(c.CheckOnGpus({scan({300, 3}), scan({c.Symbol(0), 3}), scan({1, 9}), scan({1, 300})}),
            "cumsum cumsum cumsum cumsum(slow)");
}

TEST(GpuProcedure, UpdatesASliceInParallel) {
  KernelCase c;
  Value position = graph::ScalarConstant(tir::kIndexType, 2);
  EXPECT_EQ(
      c.CheckOnGpus({c.Emit("update_slice", {c.Input({3, 9, 70}), c.Input({3, 4, 70}), position},
                            {{"axis", int64_t{1}}})}),
      "update");
}

}  // namespace
}  // namespace tvm::kernels
