#include <array>

#include "kernels/kernel_fixture.h"

namespace tvm::kernels {
namespace {

Value Reduced(KernelCase& c, std::string_view op, const Value& x, const Ints& axes) {
  return c.Emit(op, {x}, {{"axes", axes}, {"keepdims", int64_t{0}}});
}

Value Softmax(KernelCase& c, const Value& x, int64_t axis) {
  return c.Emit("softmax", {x}, {{"axis", axis}});
}

TEST(GpuRows, NormalizesRowsOfEveryLength) {
  for (int64_t length : {8, 33, 260, 1030}) {
    for (bool symbolic : {false, true}) {
      KernelCase c;
      tir::Expr columns = symbolic ? c.Symbol(length) : length;
      Value x = c.Input({symbolic ? c.Symbol(3) : 3, columns});
      Value normal = c.Emit("layer_norm", {x, c.Input({columns}), c.Input({columns})},
                            {{"axis", int64_t{1}}, {"epsilon", 1e-2}});
      EXPECT_EQ(c.CheckOnGpus({normal, Softmax(c, x, 1)}), "rows rows");
    }
  }
}

TEST(GpuRows, ReducesScatteredAxesEverythingAndNothing) {
  KernelCase c;
  EXPECT_EQ(c.CheckOnGpus({Reduced(c, "mean", c.Input({3, 5, 2, 12}), {0, 2, 3}),
                           Reduced(c, "max", c.Input({5, 43}), {0, 1}),
                           Reduced(c, "sum", c.Input({2, c.Symbol(0)}), {1}),
                           Reduced(c, "sum", c.Input({2, 0}), {1})}),
            "rows rows rows window");
}

TEST(GpuRows, FindsTheFirstOfEqualExtremes) {
  KernelCase c;
  Value steps = c.Emit("round", {c.Input({70, 36})});
  auto argmax = [&](int64_t axis) {
    Value index = c.Emit("argmax", {steps}, {{"axis", axis}, {"keepdims", int64_t{0}}});
    return c.Emit("cast", {index}, {{"dtype", DataType::Float(32)}});
  };
  EXPECT_EQ(c.CheckOnGpus({argmax(0), argmax(1)}), "injective window rows");
}

TEST(GpuRows, CutsFewLongRowsIntoParts) {
  KernelCase c;
  EXPECT_EQ(c.CheckOnGpus({Reduced(c, "max", c.Input({2, 8451}), {1}),
                           Reduced(c, "min", c.Input({1100, 8}), {0}),
                           Reduced(c, "sum", c.Input({c.Symbol(700)}), {0})}),
            "parts rows window parts rows");
}

TEST(GpuRows, PassesEachStatisticOfALongRowToTheNextLaunch) {
  KernelCase c;
  EXPECT_EQ(c.CheckOnGpus({Softmax(c, c.Input({c.Symbol(1500)}), 0)}), "parts parts rows");
}

TEST(GpuWindow, CutsFewLongColumnsIntoParts) {
  KernelCase c;
  EXPECT_EQ(c.CheckOnGpus({Reduced(c, "max", c.Input({530, 17}), {0})}), "parts window");
}

TEST(GpuWindow, SumsALongColumnInRuns) {
  KernelCase c;
  EXPECT_EQ(c.CheckOnGpus({Reduced(c, "sum", c.Input({c.Symbol(2100), c.Symbol(2)}), {0})}),
            "window");
}

TEST(GpuWindow, RunsDepthwiseConvolutionAndPoolingAcrossChannels) {
  for (auto [channels, side, taps, stride] :
       std::vector<std::array<int64_t, 4>>{{4, 3, 3, 1}, {8, 7, 3, 2}, {9, 5, 5, 1}}) {
    KernelCase c;
    Value y = c.Conv(c.Input({1, channels, side, side}), c.Weight({channels, 1, taps, taps}),
                     stride, taps / 2, channels);
    std::string templates =
        c.CheckOnGpus({Reduced(c, "mean", y, {2, 3}), c.Pool("max_pool", y, 3, 2, 1)});
    EXPECT_TRUE(templates.ends_with(" window window window")) << templates;
  }
}

TEST(GpuWindow, RunsSoftmaxOverAnOuterAxis) {
  KernelCase c;
  EXPECT_EQ(c.CheckOnGpus({Softmax(c, c.Input({2, 5, 19}), 1), Softmax(c, c.Input({70, 8}), 0)}),
            "window window");
}

TEST(GpuGemv, PacksOnlyAConstantMatrix) {
  for (auto [rows, depth, columns] :
       std::vector<std::array<int64_t, 3>>{{1, 37, 70}, {3, 64, 9}, {4, 2, 5}, {21, 12, 3}}) {
    KernelCase c;
    Value x = c.Input({rows, depth});
    Value biased =
        c.Emit("add", {c.Emit("matmul", {x, c.Weight({depth, columns})}), c.Weight({columns})});
    EXPECT_EQ(c.CheckOnGpus({biased, c.Emit("matmul", {x, c.Input({depth, columns})})}),
              rows == 1 ? "gemv window" : "gemv gemv");
  }
}

TEST(GpuGemv, RunsConvolutionsWithFewFiltersInAGroup) {
  KernelCase c;
  EXPECT_EQ(c.CheckOnGpus({c.Conv(c.Input({2, 3, 5, 4}), c.Weight({6, 1, 3, 3}), 1, 1, 3)}),
            "injective gemv");
}

TEST(GpuStages, RunAttentionOfAnyShape) {
  for (auto [queries, keys, depth] :
       std::vector<std::array<int64_t, 3>>{{1, 9, 9}, {9, 1, 9}, {3, 0, 9}, {5, 6, 700}}) {
    for (bool symbolic : {false, true}) {
      KernelCase c;
      tir::Expr k = symbolic ? c.Symbol(keys) : keys;
      tir::Expr d = symbolic ? c.Symbol(depth) : depth;
      c.CheckOnGpus(
          {c.Emit("attention",
                  {c.Input({2, queries, d}), c.Input({2, k, d}), c.Input({2, k, 10}), c.Input({k})},
                  {{"scale", 0.1}})});
    }
  }
}

}  // namespace
}  // namespace tvm::kernels
