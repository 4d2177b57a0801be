#include "optimize/rewrite_fixture.h"
#include "tir/op.h"

namespace tvm::optimize {
namespace {

using Reshapes = RewriteTest;

TEST_F(Reshapes, AChainBecomesOneOrNone) {
  tir::Var n = tir::Var::Size("n");
  Value x = Input({n, 6});
  Value middle = Reshape(Reshape(x, {n * 6}), {n, 2, 3});
  EXPECT_EQ(SimplifiedOperators({middle}), "reshape");
  EXPECT_EQ(SimplifiedOperators({Reshape(middle, {n, 6})}), "");
}

TEST_F(Reshapes, TransposesCompose) {
  Value once = Transpose(Input({3, 3, 3}), {1, 2, 0});
  EXPECT_EQ(SimplifiedOperators({Transpose(once, {2, 0, 1})}), "");
  graph::Function function = Simplified({Transpose(once, {0, 2, 1})});
  ASSERT_EQ(Operators(function.body), "transpose");
  EXPECT_EQ(function.body.nodes[0].attributes.Get<Ints>("axes"), (Ints{1, 0, 2}));
}

TEST_F(Reshapes, ASquareTransposeStays) {
  EXPECT_EQ(SimplifiedOperators({Transpose(Input({3, 3}), {1, 0})}), "transpose");
}

TEST_F(Reshapes, AWrappedTransposeIsUnwrapped) {
  tir::Var batch = tir::Var::Size("batch");
  Value flat = Reshape(Input({batch, 3, 5, 4}), {batch * 3, 5, 4});
  graph::Function function = Simplified({Reshape(Transpose(flat, {0, 2, 1}), {batch, 3, 4, 5})});
  ASSERT_EQ(Operators(function.body), "transpose");
  EXPECT_EQ(function.body.nodes.back().attributes.Get<Ints>("axes"), (Ints{0, 1, 3, 2}));
}

TEST_F(Reshapes, ATransposeOfRegroupedAxesStaysWrapped) {
  Value x = Input({2, 3, 4, 4});
  auto wrapped = [&](const Exprs& inner, const Ints& axes) {
    return SimplifiedOperators({Reshape(Transpose(Reshape(x, inner), axes), {2, 3, 4, 4})});
  };
  EXPECT_EQ(wrapped({6, 2, 8}, {0, 2, 1}), "reshape transpose reshape");
  EXPECT_EQ(wrapped({6, 4, 4}, {1, 0, 2}), "reshape transpose reshape");
}

TEST_F(Reshapes, ALinearLayerLosesTheReshapesAroundIt) {
  tir::Var batch = tir::Var::Size("batch");
  Value product = Matmul(Reshape(Input({batch, 3, 4}), {batch * 3, 4}), Weight({4, 6}));
  EXPECT_EQ(SimplifiedOperators({Reshape(product, {batch, 3, 6})}), "matmul");
  EXPECT_EQ(SimplifiedOperators({Reshape(Add(product, Weight({6})), {batch, 3, 6})}), "matmul add");
}

TEST_F(Reshapes, LookAlikeLinearLayersStay) {
  Value product = Matmul(Input({6, 4}), Weight({4, 6}));
  EXPECT_EQ(SimplifiedOperators({Reshape(product, {6, 2, 3})}), "matmul reshape");
  EXPECT_EQ(SimplifiedOperators({Reshape(product, {2, 3, 6}), product}), "matmul reshape");
  EXPECT_EQ(SimplifiedOperators({Reshape(Add(product, Weight({6, 1})), {2, 3, 6})}),
            "matmul add reshape");
}

}  // namespace
}  // namespace tvm::optimize
