#include "optimize/rewrite_fixture.h"

namespace tvm::optimize {
namespace {

class PoolAfterConv : public RewriteTest {
 protected:
  Value Wide(const Ints& filters = {16, 4, 1, 1}, int64_t stride = 1, int64_t pad = 0) {
    return Emit("conv", {Input({2, 4, 8, 8}), Weight(filters)},
                {{"strides", Ints{stride, stride}},
                 {"dilations", Ints{1, 1}},
                 {"pads", Exprs(4, pad)},
                 {"groups", int64_t{1}}});
  }

  Value Pool(const Value& x, int64_t stride = 2, int64_t pad = 0,
             std::string_view op = "average_pool") {
    return Emit(op, {x},
                {{"window", Ints{2, 2}},
                 {"strides", Ints{stride, stride}},
                 {"dilations", Ints{1, 1}},
                 {"pads", Exprs(4, pad)},
                 {"count_padding", int64_t{1}}});
  }
};

TEST_F(PoolAfterConv, MovesAheadOfAPointwiseOne) {
  EXPECT_EQ(SimplifiedOperators({Pool(Wide())}), "average_pool conv");
  EXPECT_EQ(SimplifiedOperators({Pool(Add(Wide(), Weight({16, 1, 1})))}), "average_pool conv add");
}

TEST_F(PoolAfterConv, StaysUnlessTheyCommute) {
  EXPECT_EQ(SimplifiedOperators({Pool(Wide(), 2, 0, "max_pool")}), "conv max_pool");
  EXPECT_EQ(SimplifiedOperators({Pool(Wide({16, 4, 3, 3}))}), "conv average_pool");
  EXPECT_EQ(SimplifiedOperators({Pool(Wide({16, 4, 1, 1}, 2))}), "conv average_pool");
  EXPECT_EQ(SimplifiedOperators({Pool(Wide({16, 4, 1, 1}, 1, 1))}), "conv average_pool");
  EXPECT_EQ(SimplifiedOperators({Pool(Add(Wide(), Weight({8})))}), "conv add average_pool");
  EXPECT_EQ(SimplifiedOperators({Pool(Add(Wide(), Weight({16, 1, 1})), 2, 1)}),
            "conv add average_pool");
}

TEST_F(PoolAfterConv, StaysIfThatSavesNothing) {
  EXPECT_EQ(SimplifiedOperators({Pool(Wide(), 1)}), "conv average_pool");
  Value shared = Wide();
  EXPECT_EQ(SimplifiedOperators({Pool(shared), shared}), "conv average_pool");
}

TEST_F(PoolAfterConv, StaysUnderStrictMath) {
  strict_math = true;
  EXPECT_EQ(SimplifiedOperators({Pool(Wide())}), "conv average_pool");
}

}  // namespace
}  // namespace tvm::optimize
