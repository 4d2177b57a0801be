#include <gmock/gmock.h>

#include "optimize/rewrite_fixture.h"

namespace tvm::optimize {
namespace {

using testing::HasSubstr;
using testing::Not;

class LayerNorm : public RewriteTest {
 protected:
  Value Mean(const Value& of, const Ints& axes, int64_t keepdims = 1) {
    return Emit("mean", {of}, {{"axes", axes}, {"keepdims", keepdims}});
  }

  Value Centered(const Ints& axes = {2}, int64_t keepdims = 1) {
    return Emit("subtract", {x, Mean(x, axes, keepdims)});
  }

  Value Variance(const Value& centered, const Ints& axes = {2}, double exponent = 2) {
    return Add(Mean(Emit("power", {centered, Number(exponent)}), axes), Number(0.125));
  }

  Value Standardized(const Value& centered, const Ints& axes = {2}, double exponent = 2) {
    return Divide(centered, Emit("sqrt", {Variance(centered, axes, exponent)}));
  }

  void ExpectNoLayerNorm(const std::vector<Value>& results) {
    EXPECT_THAT(SimplifiedOperators(results), Not(HasSubstr("layer_norm")));
  }

  Value x = Input({4, 4, 4});
};

TEST_F(LayerNorm, AsExportersWriteIt) {
  x = Input({tir::Var::Size("batch"), tir::Var::Size("length"), 4});
  Value scale = Input({4});
  Value bias = Input({4});
  graph::Function function = Simplified({Add(Multiply(Standardized(Centered()), scale), bias)});
  ASSERT_EQ(Operators(function.body), "layer_norm");
  const graph::Node& norm = function.body.nodes.back();
  EXPECT_TRUE(norm.inputs[1].same_as(scale));
  EXPECT_TRUE(norm.inputs[2].same_as(bias));
  EXPECT_EQ(norm.attributes.Get<int64_t>("axis"), 2);
  EXPECT_EQ(norm.attributes.Get<double>("epsilon"), 0.125);
}

TEST_F(LayerNorm, WithoutScaleOrBias) {
  EXPECT_EQ(SimplifiedOperators({Standardized(Centered())}), "layer_norm");
  EXPECT_EQ(SimplifiedOperators({Multiply(Weight({1, 1, 4}), Standardized(Centered()))}),
            "layer_norm");
}

TEST_F(LayerNorm, WithNoMeanIsAnRmsNorm) {
  Value inverse = Divide(Number(1), Emit("sqrt", {Variance(x)}));
  EXPECT_EQ(SimplifiedOperators({Multiply(Weight({4}), Multiply(x, inverse))}), "rms_norm");
  EXPECT_EQ(SimplifiedOperators({Add(Standardized(x), Weight({4}))}), "rms_norm add");
  for (const Value& other :
       {Standardized(x, {1}), Standardized(x, {2}, 4), Multiply(Input({4, 4, 4}), inverse)}) {
    EXPECT_THAT(SimplifiedOperators({other}), Not(HasSubstr("rms_norm")));
  }
}

TEST_F(LayerNorm, OverTwoAxes) {
  graph::Function function = Simplified({Standardized(Centered({1, 2}), {1, 2})});
  ASSERT_EQ(Operators(function.body), "layer_norm");
  EXPECT_EQ(function.body.nodes[0].attributes.Get<int64_t>("axis"), 1);
}

TEST_F(LayerNorm, WithTheDifferenceTakenTwiceAndAnInverse) {
  Value inverse = Divide(Number(1), Emit("sqrt", {Variance(Centered())}));
  EXPECT_EQ(SimplifiedOperators({Multiply(Centered(), inverse)}), "layer_norm");
  Value power = Emit("power", {Variance(Centered()), Number(-0.5)});
  EXPECT_EQ(SimplifiedOperators({Multiply(power, Centered())}), "layer_norm");
}

TEST_F(LayerNorm, LeavesOutsideWhatVariesAlongOtherAxes) {
  Value standardized = Standardized(Centered());
  EXPECT_EQ(SimplifiedOperators({Multiply(standardized, Weight({4, 1}))}), "layer_norm multiply");
  EXPECT_EQ(SimplifiedOperators({Add(Multiply(standardized, Weight({4})), x)}), "layer_norm add");
}

TEST_F(LayerNorm, NotOverOtherAxes) {
  ExpectNoLayerNorm({Standardized(Centered({1}), {1})});
  ExpectNoLayerNorm({Standardized(Centered({0, 2}), {0, 2})});
  ExpectNoLayerNorm({Standardized(Centered({2}), {1, 2})});
  ExpectNoLayerNorm({Standardized(Centered({2}, /*keepdims=*/0))});
}

TEST_F(LayerNorm, NotWithAnotherMoment) {
  ExpectNoLayerNorm({Standardized(Centered(), {2}, 4)});
  ExpectNoLayerNorm({Divide(Centered(), Emit("sqrt", {Variance(x)}))});
}

TEST_F(LayerNorm, NotWhenAnIntermediateHasAnotherUser) {
  Value centered = Centered();
  ExpectNoLayerNorm({Standardized(centered), centered});
}

}  // namespace
}  // namespace tvm::optimize
