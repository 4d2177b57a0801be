// What passes and kernel templates rely on: symbolic shapes stay plain, and so do definitions.

#include <gtest/gtest.h>

#include "graph/builder.h"
#include "ops/ops.h"
#include "tir/equality.h"
#include "tir/op.h"

namespace tvm::ops {
namespace {

using graph::Attributes;
using graph::Exprs;
using graph::Ints;
using graph::Value;

class ShapesTest : public ::testing::Test {
 protected:
  Value Input(Exprs shape) { return builder.Parameter("x", {DataType::Float(32), shape}); }

  Value Emit(const char* name, std::vector<Value> inputs, Attributes attributes = {}) {
    return builder.Emit(Get(name), std::move(inputs), std::move(attributes));
  }

  Value Slice(const Value& x, tir::Expr start, tir::Expr end, int64_t step) {
    return Emit("strided_slice", {x},
                {{"axes", Ints{0}},
                 {"starts", Exprs{start}},
                 {"ends", Exprs{end}},
                 {"steps", Exprs{step}}});
  }

  te::Stage LastStage() { return builder.Finish({}).nodes.back().definition->stages.back(); }

  graph::Builder builder;
  tir::Var m = tir::Var::Size("m");
  tir::Var n = tir::Var::Size("n");
};

TEST_F(ShapesTest, ASliceOfAFixedTableBroadcastsToItsBound) {
  const Value table = Slice(Input({512}), 0, n, 1);
  EXPECT_TRUE(Emit("add", {table, Input({n})}).shape()[0].same_as(n));
  const te::Stage stage = LastStage();
  EXPECT_TRUE(stage.value.As<tir::Binary>()->a.As<tir::Load>()->indices[0].same_as(stage.axes[0]));
}

TEST_F(ShapesTest, AnUndecidedBroadcastDoesNotGrow) {
  const Value a = Input({m});
  const Value b = Input({n});
  const Value first = Emit("add", {a, b});
  const Value later = Emit("add", {Emit("add", {b, first}), a});
  EXPECT_TRUE(tir::StructuralEqual(first.shape(), later.shape())) << later->type;
}

TEST_F(ShapesTest, SlicesToTheEndKeepTheDimension) {
  const Value x = Input({m * n});
  EXPECT_TRUE(Slice(x, 0, INT64_MAX, 1).same_as(x));
  EXPECT_EQ(Text(Slice(Input({n}), -1, INT64_MIN, -1)->type), "float32[n]");
}

TEST_F(ShapesTest, ReshapeCancelsSymbols) {
  const Value heads = Emit("reshape_inferring", {Input({m, n, 384})},
                           {{"shape", Exprs{0, n, -1, 32}}, {"copy_zeros", int64_t{1}}});
  EXPECT_EQ(Text(heads->type), "float32[m, n, 12, 32]");
  EXPECT_EQ(builder.Finish({}).nodes.size(), 1U);
}

TEST_F(ShapesTest, DepthwiseConvolutionIsAProductOfPlainLoads) {
  Emit("conv", {Input({m, 8, 9}), Input({8, 1, 3})},
       {{"strides", Ints{1}},
        {"dilations", Ints{1}},
        {"pads", Exprs{0, 0}},
        {"groups", int64_t{8}}});
  const te::Stage stage = LastStage();
  EXPECT_EQ(stage.reduction_axes.size(), 2U);
  EXPECT_TRUE(stage.value.As<tir::Binary>()->a.As<tir::Load>()->indices[1].same_as(stage.axes[1]));
}

TEST_F(ShapesTest, AShapeThatOverflowsIsRefused) {
  const int64_t large = int64_t{1} << 32;
  EXPECT_THROW(Emit("broadcast_to", {Input({})}, {{"shape", Exprs{large, large}}}), Error);
}

}  // namespace
}  // namespace tvm::ops
