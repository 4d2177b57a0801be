#include "optimize/rewrite_fixture.h"

namespace tvm::optimize {
namespace {

class BatchNorm : public RewriteTest {
 protected:
  Value Conv(const Value& weight = Weight({4, 3, 1, 1})) {
    return Emit("conv", {Input({1, 3, 4, 4}), weight},
                {{"strides", Ints{1, 1}},
                 {"dilations", Ints{1, 1}},
                 {"pads", Exprs{0, 0, 0, 0}},
                 {"groups", int64_t{1}}});
  }

  Value Normalize(const Value& x, const Value& mean = Weight({4})) {
    return Emit("batch_norm", {x, Weight({4}), Weight({4}), mean, Weight({4})},
                {{"epsilon", 1e-5}});
  }
};

TEST_F(BatchNorm, FoldsIntoAConvolution) {
  EXPECT_EQ(SimplifiedOperators({Normalize(Conv())}), "conv add");
  EXPECT_EQ(SimplifiedOperators({Normalize(Add(Conv(), Weight({4, 1, 1})))}), "conv add");
}

TEST_F(BatchNorm, FoldsIntoAMatmul) {
  Value product = Matmul(Input({5, 3}), Weight({3, 4}));
  EXPECT_EQ(SimplifiedOperators({Normalize(Add(Weight({4}), product))}), "matmul add");
}

TEST_F(BatchNorm, StaysApartWhenItsChannelsAreTheProductsRows) {
  Value product = Matmul(Input({2, 4, 3}), Weight({3, 4}));
  EXPECT_EQ(SimplifiedOperators({Normalize(product)}), "matmul subtract multiply add");
}

TEST_F(BatchNorm, StaysApartWhenAnOperandIsNotConstant) {
  EXPECT_EQ(SimplifiedOperators({Normalize(Conv(Input({4, 3, 1, 1})))}),
            "conv subtract multiply add");
  EXPECT_EQ(SimplifiedOperators({Normalize(Conv(), Input({4}))}), "conv batch_norm");
  EXPECT_EQ(SimplifiedOperators({Normalize(Add(Conv(), Input({4, 1, 1})))}),
            "conv add subtract multiply add");
}

TEST_F(BatchNorm, StaysApartWhenTheConvolutionHasAnotherUser) {
  Value conv = Conv();
  EXPECT_EQ(SimplifiedOperators({Normalize(conv), conv}), "conv subtract multiply add");
}

}  // namespace
}  // namespace tvm::optimize
