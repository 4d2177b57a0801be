#include "graph/builder.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "arith/analyzer.h"
#include "graph/control_flow.h"
#include "graph/structural.h"
#include "ops/ops.h"
#include "tir/op.h"

namespace tvm::graph {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::ThrowsMessage;

constexpr DataType kFloat = DataType::Float(32);

std::vector<std::string> OperatorsOf(const Region& region) {
  std::vector<std::string> names;
  for (const Node& node : region.nodes) names.push_back(node.op->name);
  return names;
}

Value Zeros(const Ints& shape) {
  const TensorType type{kFloat, {shape.begin(), shape.end()}};
  return MakeConstant("zeros", type, std::vector<std::byte>(*tir::AsInt(type.StorageSize()) * 4));
}

class BuilderTest : public ::testing::Test {
 protected:
  Value Emit(const char* name, std::vector<Value> inputs, Attributes attributes = {}) {
    return builder.Emit(ops::Get(name), std::move(inputs), std::move(attributes));
  }

  Function Finish(std::vector<Value> results) {
    Function function{builder.Finish(std::move(results)), {}, {}};
    function.input_names.resize(function.body.params.size());
    function.output_names.resize(function.body.results.size());
    Verify(function);
    return function;
  }

  Builder builder;
  tir::Var n = tir::Var::Size("n");
  Value x = builder.Parameter("x", {kFloat, {n, 3}});
};

TEST(Layout, OffsetsFollowTheOrderAndTheBorder) {
  const TensorType type{kFloat, {2, 3}, {{1, 0}, {1, 0}, {1, 2}}};
  EXPECT_EQ(tir::AsInt(type.StorageSize()), 4 * 5);
  EXPECT_EQ(tir::AsInt(type.OffsetOf({-1, 0})), 0);
  EXPECT_EQ(tir::AsInt(type.OffsetOf({1, 2})), 2 * 4 + 2);
}

TEST(Attributes, CompareDoublesByTheirBits) {
  const Attributes zero{{"value", 0.0}};
  EXPECT_TRUE(StructuralEqual(zero, {{"value", 0.0}}));
  EXPECT_EQ(StructuralHash(zero), StructuralHash({{"value", 0.0}}));
  EXPECT_FALSE(StructuralEqual(zero, {{"value", -0.0}}));
  EXPECT_FALSE(StructuralEqual(zero, {{"other", 0.0}}));
}

TEST_F(BuilderTest, PrintsTypesAttributesAndSources) {
  builder.SetSources({"Softmax \"s\""});
  EXPECT_EQ(Text(Finish({Emit("softmax", {x}, {{"axis", int64_t{1}}})})),
            "graph(%0.x: float32[n, 3]) {\n"
            "  %1: float32[n, 3] = softmax(%0.x) axis=1  # Softmax \"s\"\n"
            "  return %1\n"
            "}\n");
}

TEST_F(BuilderTest, ErrorsNameTheSourceOnce) {
  builder.SetSources({"Expand \"e\""});
  const Attributes shape{{"shape", Exprs{4}}};
  EXPECT_THAT([&] { Emit("expand", {Zeros({3})}, shape); },
              ThrowsMessage<Error>(::testing::StrEq(
                  "Expand \"e\": the shapes [3] and [4] do not broadcast together")));
}

TEST_F(BuilderTest, FoldsSmallConstantsNow) {
  const Value sum = Emit("add", {ScalarConstant(kFloat, 2), ScalarConstant(kFloat, 0.5)});
  EXPECT_EQ(ScalarValue(sum), 2.5);
}

TEST_F(BuilderTest, LargeConstantsBecomeRecipesOrShareTheirData) {
  const Value weight = Zeros({256, 256});
  const Value transposed = Emit("transpose", {weight}, {{"axes", Ints{1, 0}}});
  ASSERT_TRUE(transposed.is_constant());
  EXPECT_EQ(transposed->constant->recipe->op->name, "transpose");
  EXPECT_TRUE(Emit("sum", {transposed}, {{"axes", Ints{0, 1}}})->constant->recipe);
  EXPECT_EQ(Emit("reshape", {weight}, {{"shape", Exprs{65536}}})->constant->data,
            weight->constant->data);
}

TEST_F(BuilderTest, ALargeBroadcastStaysAnOperator) {
  EXPECT_FALSE(Emit("broadcast_to", {Zeros({256})}, {{"shape", Exprs{256, 256}}}).is_constant());
}

TEST_F(BuilderTest, TracksShapesThroughOperators) {
  const Value shape = builder.FromElements(x.shape(), tir::kIndexType, {2});
  const Value last = Emit("take", {shape, builder.FromElements({-1}, tir::kIndexType, {1})},
                          {{"axis", int64_t{0}}});
  EXPECT_EQ(ScalarValue(last), 3);
  const Value joined = Emit("concat", {shape, last}, {{"axis", int64_t{0}}});
  const Value count = Emit("prod", {joined}, {{"axes", Ints{0}}});
  EXPECT_TRUE(arith::CanProveEqual(builder.Elements(count).at(0), n * 9));
  EXPECT_THAT(OperatorsOf(Finish({count}).body), ::testing::Each("from_elements"));
}

TEST_F(BuilderTest, BindsRunTimeElementsOnce) {
  const Value sizes = builder.Parameter("sizes", {DataType::Int(32), {2}});
  const Exprs first = builder.Elements(sizes, 0);
  EXPECT_TRUE(builder.Elements(sizes, 0)[1].same_as(first[1]));
  EXPECT_THAT(OperatorsOf(Finish({x}).body), ElementsAre("widen", "bind_symbols"));
}

TEST_F(BuilderTest, EmitsEqualChecksOnce) {
  for (int i = 0; i < 3; ++i) Emit("add", {x, Zeros({5, 3})});
  EXPECT_THAT(OperatorsOf(Finish({x}).body), ElementsAre("check", "add", "add", "add"));
}

TEST_F(BuilderTest, RewriteKeepsPatchesAndFolds) {
  const Value kept = Emit("exp", {x});
  const Value patched = Emit("tanh", {Emit("relu", {kept})});
  const Value scalar = builder.Parameter("scalar", {kFloat, {}});
  const Value folded = Emit("negative", {Emit("sqrt", {scalar})});
  Function function = Finish({patched, folded});
  function.body =
      Rewrite(function.body, [](Builder&, const Node& node) -> std::optional<std::vector<Value>> {
        if (node.op->name == "relu") return node.inputs;
        if (node.op->name == "sqrt") return {{ScalarConstant(kFloat, 2)}};
        return std::nullopt;
      });
  Verify(function);
  EXPECT_THAT(OperatorsOf(function.body), ElementsAre("exp", "tanh"));
  EXPECT_TRUE(function.body.nodes[1].inputs[0].same_as(kept));
  EXPECT_TRUE(function.body.results[0].same_as(patched));
  EXPECT_EQ(ScalarValue(function.body.results[1]), -2);
}

TEST_F(BuilderTest, ALongChainNeedsNoDeepStack) {
  Value value = x;
  for (int i = 0; i < 20000; ++i) value = Emit("negative", {value});
  const Region copy =
      Rewrite(Finish({value}).body, [](Builder&, const Node&) { return std::nullopt; });
  EXPECT_EQ(copy.nodes.size(), 20000U);
}

TEST_F(BuilderTest, IfCapturesAndBindsTheDimensionThatDiffers) {
  const Value condition = builder.Parameter("condition", {DataType::Bool(), {}});
  const std::vector<Value> results = EmitIf(
      builder, condition, [&](Builder&) { return std::vector{x}; },
      [&](Builder& nested) {
        return nested.EmitAll(ops::Get("concat"), {x, x}, {{"axis", int64_t{0}}});
      });
  const Function function = Finish(results);
  EXPECT_EQ(function.body.nodes.at(0).inputs.size(), 2U);
  EXPECT_FALSE(results[0].shape()[0].same_as(n));
  EXPECT_TRUE(tir::IsInt(results[0].shape()[1], 3));
}

TEST_F(BuilderTest, IfOnAConstantWritesOnlyThatBranch) {
  const std::vector<Value> results = EmitIf(
      builder, ScalarConstant(DataType::Bool(), 0),
      [](Builder&) -> std::vector<Value> { throw InvalidInput("not taken"); },
      [&](Builder&) { return std::vector{x}; });
  EXPECT_TRUE(results.at(0).same_as(x));
}

TEST_F(BuilderTest, LoopCarriesCapturesAndStacks) {
  const Value step = Emit("exp", {x});
  const std::vector<Value> results =
      EmitLoop(builder, ScalarConstant(tir::kIndexType, 4), ScalarConstant(DataType::Bool(), 1),
               {x}, [&](Builder& nested, const std::vector<Value>& params) {
                 const Value sum = nested.Emit(ops::Get("add"), {params[2], step});
                 return std::vector{params[1], sum, sum};
               });
  EXPECT_EQ(Finish(results).body.nodes.back().inputs.size(), 4U);
  EXPECT_EQ(Text(results[0]->type, " ", results[1]->type), "float32[n, 3] float32[trips, n, 3]");
}

TEST_F(BuilderTest, VerifyFindsWhatIsUndefined) {
  Function function = Finish({Emit("tanh", {Emit("exp", {x})})});
  std::swap(function.body.nodes[0], function.body.nodes[1]);
  EXPECT_THAT([&] { Verify(function); }, ThrowsMessage<Error>(HasSubstr("before it is defined")));

  const Value loose = builder.FromElements({tir::Var::Size("loose")}, tir::kIndexType, {});
  EXPECT_THAT([&] { Finish({loose}); }, ThrowsMessage<Error>(HasSubstr("loose is not bound")));
}

}  // namespace
}  // namespace tvm::graph
