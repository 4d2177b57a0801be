#include <array>

#include "kernel_fixture.h"

namespace tvm::kernels {
namespace {

TEST(Window, PoolsWhatAConvolutionWrote) {
  KernelCase c;
  Value x = c.Conv(c.Input({2, 2, 7, 9}), c.Weight({11, 2, 1, 1}), 1, 0);
  Value mean = c.Emit("mean", {x}, {{"axes", Ints{2, 3}}, {"keepdims", int64_t{1}}});
  EXPECT_EQ(c.Check({mean, c.Pool("max_pool", x, 3, 2, 1), c.Pool("average_pool", x, 3, 1, 1)}),
            "gemm window sliding sliding");
}

TEST(Rows, NormalizesRowsOfEveryLength) {
  for (int64_t length : {2, 7, 8, 9, 31, 129, 263}) {
    for (bool symbolic : {false, true}) {
      KernelCase c;
      tir::Expr columns = symbolic ? c.Symbol(length) : length;
      Value x = c.Input({3, columns});
      Value normal = c.Emit("layer_norm", {x, c.Input({columns}), c.Input({columns})},
                            {{"axis", int64_t{1}}, {"epsilon", 1e-2}});
      EXPECT_EQ(c.Check({normal, c.Emit("softmax", {x}, {{"axis", int64_t{1}}})}), "rows rows");
    }
  }
}

TEST(Rows, RunsSoftmaxOverAnOuterAxisInLanes) {
  KernelCase c;
  EXPECT_EQ(c.Check({c.Emit("softmax", {c.Input({2, 5, 19})}, {{"axis", int64_t{1}}})}), "window");
}

TEST(Rows, ReducesEverythingAndNothing) {
  KernelCase c;
  graph::Attributes both{{"axes", Ints{0, 1}}, {"keepdims", int64_t{0}}};
  EXPECT_EQ(c.Check({c.Emit("max", {c.Input({5, 43})}, both),
                     c.Emit("sum", {c.Input({c.Symbol(0), 3})}, both)}),
            "rows rows");
}

}  // namespace
}  // namespace tvm::kernels
