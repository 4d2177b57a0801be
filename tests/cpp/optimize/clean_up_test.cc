#include "graph/control_flow.h"
#include "graph/structural.h"
#include "ops/ops.h"
#include "optimize/rewrite_fixture.h"
#include "tir/op.h"

namespace tvm::optimize {
namespace {

using DeadCode = RewriteTest;
using CommonSubexpressions = RewriteTest;
using Arithmetic = RewriteTest;
using ControlFlow = RewriteTest;

constexpr DataType kBool = DataType::Bool();

TEST_F(DeadCode, DropsWhatNoResultNeeds) {
  Value x = Input({4});
  Emit("exp", {Emit("tanh", {x})});
  EXPECT_EQ(SimplifiedOperators({Emit("relu", {x})}), "relu");
}

TEST_F(DeadCode, KeepsChecks) {
  tir::Var n = tir::Var::Size("n");
  Value x = Input({n});
  builder.Require(n < 10, "too long");
  graph::Function function = Simplified({x});
  ASSERT_EQ(function.body.nodes.size(), 1u);
  EXPECT_EQ(function.body.nodes[0].op, &graph::kCheck);
}

TEST_F(DeadCode, KeepsWhatBindsASymbol) {
  Value sizes = Emit("negative", {Input({1}, DataType::Int(64))});
  Value filled = Emit("broadcast_to", {Input({1})}, {{"shape", builder.Elements(sizes, 0)}});
  EXPECT_EQ(SimplifiedOperators({filled}),
            "negative " + graph::kBindSymbols.name + " broadcast_to");
}

TEST_F(CommonSubexpressions, MergesChainsWithEqualSmallConstants) {
  Value x = Input({4});
  Value a = Emit("exp", {Add(x, Number(2))});
  Value b = Emit("exp", {Add(x, Number(2))});
  graph::Function function = Simplified({a, b});
  EXPECT_EQ(Operators(function.body), "add exp");
  EXPECT_TRUE(function.body.results[0].same_as(function.body.results[1]));
}

TEST_F(CommonSubexpressions, TellsOperandsAndAttributesApart) {
  Value x = Input({4, 4});
  Value y = Input({4, 4});
  auto softmax = [&](int64_t axis) { return Emit("softmax", {x}, {{"axis", axis}}); };
  EXPECT_EQ(SimplifiedOperators({softmax(0), softmax(1)}), "softmax softmax");
  EXPECT_EQ(SimplifiedOperators({Divide(x, y), Divide(y, x)}), "divide divide");
  EXPECT_EQ(SimplifiedOperators({Divide(x, Number(0.0)), Divide(x, Number(-0.0))}),
            "divide divide");
  EXPECT_EQ(SimplifiedOperators({Add(x, Weight({4, 1})), Add(x, Weight({1, 4}))}), "add add");
}

TEST_F(CommonSubexpressions, MergesEqualRecipes) {
  Value weight = Weight({200, 200});
  Value x = Input({200, 200});
  auto shifted = [&](double by) { return Multiply(x, Add(weight, Number(by))); };
  EXPECT_EQ(SimplifiedOperators({shifted(2), shifted(2)}), "multiply");
  EXPECT_EQ(SimplifiedOperators({shifted(2), shifted(3)}), "multiply multiply");
}

TEST_F(Arithmetic, DropsOperatorsThatReturnTheirOperand) {
  tir::Var n = tir::Var::Size("n");
  Value x = Input({n, 4});
  Value y = Divide(Multiply(Number(1), Multiply(x, Number(1))), Number(1));
  y = Emit("subtract", {Add(y, Number(-0.0)), Number(0)});
  y = Emit("cast", {Emit("power", {y, Number(1)})}, {{"dtype", x.dtype()}});
  y = Emit("broadcast_to", {Emit("concat", {y}, {{"axis", int64_t{0}}})}, {{"shape", x.shape()}});
  y = Emit("slice", {y}, {{"begins", Exprs{0, 0}}, {"extents", x.shape()}, {"steps", Exprs{1, 1}}});
  EXPECT_TRUE(Simplified({y}).body.results[0].same_as(x));
}

TEST_F(Arithmetic, AddsZeroOnlyWhereItShows) {
  DataType int32 = DataType::Int(32);
  EXPECT_EQ(SimplifiedOperators({Add(Input({4}, int32), Number(0, int32))}), "");
  EXPECT_EQ(SimplifiedOperators({Add(Input({4}), Number(0))}), "add");
  EXPECT_EQ(SimplifiedOperators({Emit("subtract", {Input({4}), Number(-0.0)})}), "subtract");
}

TEST_F(Arithmetic, KeepsLookAlikes) {
  Value x = Input({4});
  auto slice = [&](int begin, int extent, int step) {
    return Emit("slice", {x},
                {{"begins", Exprs{begin}}, {"extents", Exprs{extent}}, {"steps", Exprs{step}}});
  };
  EXPECT_EQ(SimplifiedOperators({slice(3, 4, -1), slice(0, 3, 1)}), "slice slice");
  EXPECT_EQ(SimplifiedOperators({Multiply(x, Reshape(Number(1), {1, 1}))}), "multiply");
  EXPECT_EQ(SimplifiedOperators({Multiply(x, Number(0))}), "multiply");
  EXPECT_EQ(SimplifiedOperators({Divide(Number(1), x)}), "divide");
  EXPECT_EQ(SimplifiedOperators({Emit("subtract", {Number(0), x})}), "subtract");
  Value rounded = Emit("cast", {x}, {{"dtype", DataType::Int(32)}});
  EXPECT_EQ(SimplifiedOperators({Emit("cast", {rounded}, {{"dtype", x.dtype()}})}), "cast cast");
}

TEST_F(Arithmetic, ExpandsOnlySmallIntegerPowers) {
  Value x = Input({4});
  auto power = [&](double exponent) {
    return SimplifiedOperators({Emit("power", {x, Number(exponent)})});
  };
  EXPECT_EQ(power(2), "multiply");
  EXPECT_EQ(power(4), "multiply multiply multiply");
  for (double exponent : {-2.0, 0.0, 0.5, 2.5, 5.0}) EXPECT_EQ(power(exponent), "power");
}

TEST_F(Arithmetic, ALongChainNeedsNoRecursion) {
  Value x = Input({4});
  Value y = x;
  for (int i = 0; i < 5000; ++i) y = Reshape(Multiply(y, Number(1)), {i % 2 + 1, 4 / (i % 2 + 1)});
  EXPECT_EQ(SimplifiedOperators({y}), "reshape");
}

/// exp(x * 1) twice over, beside a dead node.
Value Wasteful(graph::Builder& region, const Value& x) {
  auto emit = [&](const char* op, std::vector<Value> inputs) {
    return region.Emit(ops::Get(op), std::move(inputs));
  };
  emit("tanh", {x});
  auto exp = [&] { return emit("exp", {emit("multiply", {x, GraphSketch::Number(1)})}); };
  return emit("add", {exp(), exp()});
}

TEST_F(ControlFlow, BothBranchesOfAnIfAreSimplified) {
  Value x = Input({4});
  auto branch = [&](graph::Builder& region) { return std::vector{Wasteful(region, x)}; };
  graph::Function function = Simplified(EmitIf(builder, Input({}, kBool), branch, branch));
  EXPECT_EQ(Operators(function.body.nodes.at(0).regions.at(0)), "exp add");
  EXPECT_EQ(Operators(function.body.nodes.at(0).regions.at(1)), "exp add");
  EXPECT_EQ(SimplifiedOperators({x}), "");
}

TEST_F(ControlFlow, TheBodyOfALoopIsSimplified) {
  auto body = [](graph::Builder& region, const std::vector<Value>& params) {
    return std::vector{params[1], Wasteful(region, params[2])};
  };
  graph::Function function = Simplified(
      EmitLoop(builder, Input({}, DataType::Int(64)), Input({}, kBool), {Input({4})}, body));
  // Every body starts by making its trip number a symbol.
  EXPECT_EQ(Operators(function.body.nodes.at(0).regions.at(0)), "bind_symbols exp add");
}

TEST_F(ControlFlow, AnIfStaysWhileOnlyItsResultsShapeIsUsed) {
  auto giving = [](Value x) { return [x](graph::Builder&) { return std::vector{x}; }; };
  Value either = EmitIf(builder, Input({}, kBool), giving(Input({2})), giving(Input({3})))[0];
  Value filled = Emit("broadcast_to", {Number(2)}, {{"shape", either.shape()}});
  EXPECT_EQ(SimplifiedOperators({filled}), graph::kIf.name + " broadcast_to");
}

TEST_F(ControlFlow, NothingIsSharedAcrossRegions) {
  Exprs shape = Input({tir::Var::Size("n")}).shape();
  auto fill = [&](graph::Builder& region) {
    return std::vector{region.Emit(ops::Get("broadcast_to"), {Number(2)}, {{"shape", shape}})};
  };
  graph::Function function =
      Simplified({fill(builder)[0], EmitIf(builder, Input({}, kBool), fill, fill)[0]});
  EXPECT_EQ(Operators(function.body.nodes.at(1).regions.at(0)), "broadcast_to");
  EXPECT_EQ(Operators(function.body.nodes.at(1).regions.at(1)), "broadcast_to");
}

}  // namespace
}  // namespace tvm::optimize
