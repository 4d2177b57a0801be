#include <gmock/gmock.h>

#include <limits>

#include "optimize/rewrite_fixture.h"
#include "tir/op.h"

namespace tvm::optimize {
namespace {

using testing::HasSubstr;
using testing::Not;

constexpr double kLowest = std::numeric_limits<float>::lowest();

class Attention : public RewriteTest {
 protected:
  Value Product() { return Matmul(query, Transpose(key, {0, 1, 3, 2})); }
  Value Softmax(const Value& x, int64_t axis = 3) { return Emit("softmax", {x}, {{"axis", axis}}); }
  Value Attend(const Value& scores) { return Matmul(Softmax(scores), value); }
  Value Guarded(const Value& weights, double replacement = 0) {
    return Emit("where", {Emit("is_nan", {weights}), Number(replacement), weights});
  }

  /// The attention node, given that the simplified graph has these operators and ends with it.
  graph::Node Recognized(const Value& result, const std::string& operators) {
    graph::Function function = Simplified({result});
    EXPECT_EQ(Operators(function.body), operators);
    return function.body.nodes.back();
  }

  void ExpectNoAttention(const std::vector<Value>& results) {
    EXPECT_THAT(SimplifiedOperators(results), Not(HasSubstr("attention")));
  }

  tir::Var batch = tir::Var::Size("batch");
  tir::Var length = tir::Var::Size("length");
  Value query = Input({batch, 3, length, 4});
  Value key = Input({batch, 3, length, 4});
  Value value = Input({batch, 3, length, 5});
  Value bias = Input({batch, 1, 1, length});
  Value mask = Input({batch, 1, 1, length}, DataType::Bool());
};

TEST_F(Attention, WithScaledOperandsAWrappedTransposeAndAGuard) {
  Value flat = Transpose(Reshape(key, {batch * 3, length, 4}), {0, 2, 1});
  Value transposed = Reshape(flat, {batch, 3, 4, length});
  Value product = Matmul(Multiply(query, Number(0.5)), Multiply(transposed, Number(0.25)));
  graph::Node node = Recognized(Matmul(Guarded(Softmax(Add(product, bias))), value), "attention");
  std::vector<Value> expected = {query, key, value, bias};
  for (size_t i = 0; i < expected.size(); ++i) EXPECT_TRUE(node.inputs.at(i).same_as(expected[i]));
  EXPECT_EQ(node.attributes.Get<double>("scale"), 0.125);
  EXPECT_EQ(node.attributes.Get<int64_t>("zero_nan_rows"), 1);
}

TEST_F(Attention, WithHeadsThatAreRegroupedAroundTheMask) {
  auto flat = [&](const Value& x) { return Reshape(x, {batch * 3, length, x.shape()[3]}); };
  Value scores = Matmul(flat(query), Transpose(flat(key), {0, 2, 1}));
  Value masked = Add(Reshape(scores, {batch, 3, length, length}), bias);
  for (const Value& weights : {Softmax(flat(masked), 2), flat(Softmax(masked))}) {
    graph::Node node = Simplified({Matmul(weights, flat(value))}).body.nodes.back();
    ASSERT_EQ(node.op->name, "attention");
    EXPECT_TRUE(tir::IsInt(node.inputs.at(3).shape().at(1), 1));
  }
}

TEST_F(Attention, WithRepeatedKeysWhoseTransposeIsWrapped) {
  auto repeated = [&] {
    return Emit("broadcast_to", {Input({batch, 2, 1, length, 4})},
                {{"shape", Exprs{batch, 2, 3, length, 4}}});
  };
  Value flat = Transpose(Reshape(repeated(), {batch * 6, length, 4}), {0, 2, 1});
  Value scores = Matmul(Input({batch, 6, length, 4}), Reshape(flat, {batch, 6, 4, length}));
  Value result = Matmul(Softmax(scores), Reshape(repeated(), {batch, 6, length, 4}));
  EXPECT_EQ(SimplifiedOperators({result}), "broadcast_to broadcast_to reshape attention reshape");
}

TEST_F(Attention, NotIfAReshapeMixesTheRows) {
  Value scores = Reshape(Product(), {batch, length, 3, length});
  ExpectNoAttention({Matmul(Reshape(Softmax(scores), {batch, 3, length, length}), value)});
}

TEST_F(Attention, WithScaledScoresAndOneTransposeOfTheKeys) {
  Value product = Matmul(query, Transpose(Input({batch, length, 3, 4}), {0, 2, 3, 1}));
  graph::Node node =
      Recognized(Attend(Add(bias, Divide(product, Number(4)))), "transpose attention");
  EXPECT_EQ(node.attributes.Get<double>("scale"), 0.25);
  EXPECT_EQ(node.attributes.Get<int64_t>("zero_nan_rows"), 0);
}

TEST_F(Attention, WithNeitherScaleNorMask) {
  graph::Node node = Recognized(Attend(Product()), "attention");
  EXPECT_EQ(node.inputs.size(), 3u);
  EXPECT_EQ(node.attributes.Get<double>("scale"), 1);
}

TEST_F(Attention, AScaleAfterTheBiasScalesItToo) {
  Recognized(Attend(Multiply(Add(Product(), bias), Number(0.5))), "multiply attention");
}

TEST_F(Attention, AMaskThatSelectsBecomesABias) {
  Value kept = Emit("where", {mask, Product(), Number(kLowest)});
  Recognized(Attend(Add(kept, bias)), "where add attention");
  Value expanded = Emit("broadcast_to", {mask}, {{"shape", kept.shape()}});
  Value infinity = Number(-std::numeric_limits<double>::infinity());
  Recognized(Attend(Emit("where", {expanded, infinity, Product()})), "where attention");
}

TEST_F(Attention, LayersShareTheirMask) {
  auto layer = [&] { return Attend(Emit("where", {mask, Product(), Number(kLowest)})); };
  Value first = layer();
  query = Emit("relu", {query});
  EXPECT_EQ(SimplifiedOperators({first, layer()}), "where attention relu attention");
}

TEST_F(Attention, NotUnderStrictMath) {
  strict_math = true;
  ExpectNoAttention({Attend(Emit("where", {mask, Product(), Number(kLowest)}))});
}

TEST_F(Attention, AFillThatScoresWouldChangeAlsoDropsThem) {
  graph::Node node =
      Recognized(Attend(Emit("where", {mask, Product(), Number(-1e4)})), "where attention");
  EXPECT_TRUE(node.inputs.at(4).same_as(mask));
}

TEST_F(Attention, NotWithAnotherAxisOrGuardOrStep) {
  ExpectNoAttention({Matmul(Softmax(Product(), 2), value)});
  ExpectNoAttention({Matmul(Guarded(Softmax(Product()), 1), value)});
  ExpectNoAttention({Attend(Multiply(Product(), bias))});
  ExpectNoAttention({Attend(Divide(Number(2), Product()))});
  ExpectNoAttention({Attend(Divide(Product(), Number(0)))});
  ExpectNoAttention({Attend(Emit("tanh", {Product()}))});
}

TEST_F(Attention, NotWhenAnOperandBroadcasts) {
  ExpectNoAttention({Attend(Add(Product(), Input({2, 1, 1, 1, 1})))});
  ExpectNoAttention({Matmul(Softmax(Product()), Input({batch, 1, length, 5}))});
  query = Input({batch, 3, 1, 4});
  ExpectNoAttention({Attend(Add(Product(), Input({7, length})))});
}

TEST_F(Attention, NotWhenAnIntermediateHasAnotherUser) {
  Value product = Product();
  Value weights = Softmax(Add(product, bias));
  ExpectNoAttention({Matmul(weights, value), weights});
  ExpectNoAttention({Matmul(weights, value), product});
}

}  // namespace
}  // namespace tvm::optimize
