#include "kernel_fixture.h"

namespace tvm::kernels {
namespace {

Value Slice(KernelCase& c, const Value& x, const Exprs& begins, const Exprs& extents) {
  return c.Emit("slice", {x},
                {{"begins", begins}, {"extents", extents}, {"steps", Exprs(begins.size(), 1)}});
}

TEST(Fusion, MakesOneKernelOfAnElementwiseDiamond) {
  for (int64_t length : {0, 1, 7, 9, 1025, 9001}) {
    KernelCase c;
    Value x = c.Emit("add", {c.Input({2, length}), c.Input({length})});
    EXPECT_EQ(c.Check({c.Emit("multiply", {c.Emit("tanh", {x}), c.Emit("relu", {x})})}),
              "injective");
  }
}

TEST(Fusion, ReportsMathThatHasNoVectorForm) {
  KernelCase c;
  auto sine_of_doubles = [&](int64_t count) {
    Value doubles = c.Emit("cast", {c.Input({count})}, {{"dtype", DataType::Float(64)}});
    return c.Emit("cast", {c.Emit("sin", {doubles})}, {{"dtype", DataType::Float(32)}});
  };
  EXPECT_EQ(
      c.Check({sine_of_doubles(10001), sine_of_doubles(9), c.Emit("sin", {c.Input({10001})})}),
      "injective(slow) injective injective");
}

TEST(Fusion, StoresAnIntermediateThatSomethingElseNeeds) {
  KernelCase c;
  Value product = c.Emit("matmul", {c.Input({4, 4}), c.Weight({4, 4})});
  Value next = c.Emit("matmul", {c.Emit("relu", {product}), c.Weight({4, 4})});
  EXPECT_EQ(c.Check({c.Emit("add", {next, product})}), "gemm injective gemm");
}

TEST(Fusion, DoesNotMistakeATransposeForTheElementInHand) {
  KernelCase c;
  Value product = c.Emit("matmul", {c.Input({5, 3}), c.Weight({3, 5})});
  Value mirrored = c.Emit("transpose", {product}, {{"axes", Ints{1, 0}}});
  EXPECT_EQ(c.Check({c.Emit("subtract", {product, mirrored})}), "gemm injective");
}

TEST(Fusion, RepeatsNoArithmeticUnderABroadcastOrAProduct) {
  KernelCase c;
  Value broadcast = c.Emit("add", {c.Input({5, 9}), c.Emit("exp", {c.Input({9})})});
  EXPECT_EQ(c.Check({c.Emit("matmul", {broadcast, c.Weight({9, 20})})}),
            "injective injective gemm");
}

TEST(Fusion, CutsAChainWhoseExpressionWouldExplode) {
  KernelCase c;
  Value x = c.Emit("matmul", {c.Input({3, 3}), c.Weight({3, 3})});
  for (int i = 0; i < 40; ++i) x = c.Emit("maximum", {x, c.Emit("negative", {x})});
  EXPECT_NE(c.Check({x}), "gemm");
}

TEST(Fusion, MakesViewsOfReshapesAndContiguousSlices) {
  KernelCase c;
  Value x = c.Input({4, 6});
  EXPECT_EQ(c.Check({c.Emit("reshape", {x}, {{"shape", Exprs{3, 8}}}), Slice(c, x, {1, 0}, {2, 6}),
                     Slice(c, x, {0, 1}, {4, 2})}),
            "view view injective");
}

TEST(Fusion, CopiesWhereALayoutForbidsAView) {
  KernelCase c;
  Value image = c.Conv(c.Input({1, 2, 3, 3}), c.Weight({9, 2, 1, 1}), 1, 0);
  Value flat = c.Emit("reshape", {image}, {{"shape", Exprs{81}}});
  EXPECT_EQ(c.Check({flat, c.Conv(image, c.Weight({9, 9, 3, 3}), 1, 1)}), "gemm injective gemm");
}

}  // namespace
}  // namespace tvm::kernels
