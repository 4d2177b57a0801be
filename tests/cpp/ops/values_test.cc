// The builder folds small constants in the checking interpreter, so emitting an operator runs it
// with every access checked. The expected values are worked out by hand.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>

#include "graph/builder.h"
#include "ops/ops.h"
#include "support/checked.h"
#include "tir/interpreter.h"

namespace tvm::ops {
namespace {

using graph::Attributes;
using graph::Exprs;
using graph::Ints;
using graph::Value;
using ::testing::ElementsAre;
using ::testing::FloatNear;
using ::testing::HasSubstr;
using ::testing::IsNan;
using ::testing::ThrowsMessage;

template <typename T>
Value Make(DataType dtype, const Ints& shape, const std::vector<T>& elements) {
  const auto* bytes = reinterpret_cast<const std::byte*>(elements.data());
  return graph::MakeConstant("input", {dtype, {shape.begin(), shape.end()}},
                             std::vector(bytes, bytes + elements.size() * sizeof(T)));
}

Value Floats(const Ints& shape, const std::vector<float>& elements) {
  return Make(DataType::Float(32), shape, elements);
}

Value Integers(const Ints& shape, const Ints& elements) {
  return Make(DataType::Int(64), shape, elements);
}

template <typename T = float>
std::vector<T> Read(const Value& value) {
  const auto* first = reinterpret_cast<const T*>(value->constant.value().data.get());
  return {first, first + CheckedProduct(graph::StaticShape(value.shape()))};
}

Value Apply(const char* name, std::vector<Value> inputs, Attributes attributes = {}) {
  return graph::Builder().Emit(Get(name), std::move(inputs), std::move(attributes));
}

Attributes Axis(int64_t axis) { return {{"axis", axis}}; }

Attributes Window(int64_t size, int64_t stride, int64_t dilation, int64_t before, int64_t after) {
  return {{"window", Ints{size}},
          {"strides", Ints{stride}},
          {"dilations", Ints{dilation}},
          {"pads", Exprs{before, after}}};
}

Attributes With(Attributes attributes, const char* name, int64_t value) {
  attributes.entries[name] = value;
  return attributes;
}

TEST(Operators, BroadcastBothOperands) {
  EXPECT_THAT(Read(Apply("add", {Floats({2, 1}, {10, 20}), Floats({3}, {1, 2, 3})})),
              ElementsAre(11, 12, 13, 21, 22, 23));
}

TEST(Operators, IntegerDivisionsRoundTheirOwnWays) {
  const std::vector<Value> inputs{Integers({2}, {-7, 7}), Integers({2}, {2, -2})};
  EXPECT_THAT(Read<int64_t>(Apply("divide", inputs)), ElementsAre(-3, -3));
  EXPECT_THAT(Read<int64_t>(Apply("floor_divide", inputs)), ElementsAre(-4, -4));
  EXPECT_THAT(Read<int64_t>(Apply("mod", inputs)), ElementsAre(-1, 1));
  EXPECT_THAT(Read<int64_t>(Apply("floor_mod", inputs)), ElementsAre(1, -1));
}

TEST(Operators, IntegerPowersAreExact) {
  EXPECT_THAT(Read<int64_t>(Apply("power", {Integers({5}, {3, -1, -1, 2, 0}),
                                            Integers({5}, {39, 1001, -2, -1, 0})})),
              ElementsAre(4052555153018976267, -1, 1, 0, 1));
}

TEST(Operators, NanSurvivesReluAndMaxima) {
  const Value x = Floats({3}, {-1, NAN, 2});
  EXPECT_THAT(Read(Apply("relu", {x})), ElementsAre(0, IsNan(), 2));
  EXPECT_THAT(Read(Apply("max", {x}, {{"axes", Ints{0}}})), ElementsAre(IsNan()));
  EXPECT_THAT(Read<int64_t>(Apply("argmin", {x}, Axis(0))), ElementsAre(1));
}

TEST(Operators, HalfPrecisionSumsInFloat32) {
  const Attributes half{{"dtype", DataType::Float(16)}};
  const Value x = Apply("cast", {Floats({3}, {2048, 1, 1})}, half);
  const Value ones = Apply("cast", {Floats({3}, {1, 1, 1})}, half);
  EXPECT_EQ(graph::ScalarValue(Apply("sum", {x}, {{"axes", Ints{0}}})), 2050);
  EXPECT_EQ(graph::ScalarValue(Apply("matmul", {x, ones})), 2050);
}

TEST(Operators, PadInEveryMode) {
  const auto pad = [](const char* mode, int64_t before, int64_t after) {
    return Read(Apply("pad", {Floats({3}, {1, 2, 3})},
                      {{"pads", Exprs{before, after}}, {"mode", std::string(mode)}}));
  };
  EXPECT_THAT(pad("constant", 1, -1), ElementsAre(0, 1, 2));
  EXPECT_THAT(pad("edge", 2, 1), ElementsAre(1, 1, 1, 2, 3, 3));
  EXPECT_THAT(pad("reflect", 4, 1), ElementsAre(1, 2, 3, 2, 1, 2, 3, 2));
  EXPECT_THAT(pad("wrap", -1, 3), ElementsAre(2, 3, 2, 3, 2));
}

TEST(Operators, TakeChecksItsIndices) {
  const Value x = Floats({3}, {1, 2, 3});
  EXPECT_THAT(Read(Apply("take", {x, Integers({2}, {-3, 2})}, Axis(0))), ElementsAre(1, 3));
  EXPECT_THROW(Apply("take", {x, Integers({1}, {3})}, Axis(0)), Error);
}

TEST(Operators, GroupedDilatedConvolution) {
  const Value x = Floats({1, 2, 3}, {1, 2, 3, 4, 5, 6});
  const Value weight = Floats({2, 1, 2}, {1, 10, 1, -1});
  EXPECT_THAT(Read(Apply("conv", {x, weight}, With(Window(2, 1, 2, 1, 0), "groups", 2))),
              ElementsAre(20, 31, -5, -2));
}

TEST(Operators, AveragePoolNeverCountsTheOverhang) {
  const Value x = Floats({1, 1, 4}, {3, 6, 9, 12});
  const Attributes window = With(Window(3, 3, 1, 1, 0), "ceil_mode", 1);
  EXPECT_THAT(Read(Apply("average_pool", {x}, window)), ElementsAre(4.5, 10.5));
  EXPECT_THAT(Read(Apply("average_pool", {x}, With(window, "count_padding", 1))),
              ElementsAre(3, 10.5));
}

TEST(Operators, NormalizationsSurviveALargeOffset) {
  const Value x = Floats({1, 2}, {10001, 10003});
  EXPECT_THAT(Read(Apply("softmax", {x}, Axis(1))),
              ElementsAre(FloatNear(0.1192029, 1e-6), FloatNear(0.8807971, 1e-6)));
  EXPECT_THAT(Read(Apply("layer_norm", {x, Floats({2}, {2, 3}), Floats({}, {1})},
                         {{"axis", int64_t{1}}, {"epsilon", 0.0}})),
              ElementsAre(-1, 4));
}

TEST(Operators, CumsumExclusiveAndReversed) {
  EXPECT_THAT(Read(Apply("cumsum", {Floats({3, 2}, {1, 2, 3, 4, 5, 6})},
                         With(With(Axis(0), "exclusive", 1), "reverse", 1))),
              ElementsAre(8, 10, 5, 6, 0, 0));
}

TEST(Operators, TopKIsAStableSortCutShort) {
  const std::vector<float> line{2, 7, 2, NAN, 9, 7, -1, 2, 9, 0, 7};
  const Ints descending{3, 4, 8, 1, 5, 10, 0, 2, 7, 9, 6};
  const Ints ascending{6, 9, 0, 2, 7, 1, 5, 10, 4, 8, 3};
  for (int64_t largest : {0, 1}) {
    for (int64_t k = 0; k <= 11; ++k) {
      const std::vector<Value> results =
          graph::Builder().EmitAll(Get("top_k"), {Floats({11}, line)},
                                   {{"axis", int64_t{0}}, {"k", Exprs{k}}, {"largest", largest}});
      const Ints& order = largest ? descending : ascending;
      EXPECT_EQ(Read<int64_t>(results[1]), Ints(order.begin(), order.begin() + k));
    }
  }
}

TEST(Operators, NonzeroListsCoordinatesInOrder) {
  EXPECT_THAT(Read<int64_t>(Apply("nonzero", {Floats({2, 2}, {0, NAN, 3, -0.0F})})),
              ElementsAre(0, 1, 1, 0));
}

TEST(Operators, UpdateSliceChecksItsPosition) {
  graph::Builder builder;
  const Value result =
      builder.Emit(Get("update_slice"),
                   {Floats({3}, {0, 0, 0}), Floats({2}, {0, 0}), Integers({}, {0})}, Axis(0));
  const tir::PrimFunc func = builder.Finish({result}).nodes.at(0).procedure->func;
  std::vector<float> state{1, 2, 3};
  std::vector<float> update{8, 9};
  const auto run = [&](int64_t position) {
    tir::Interpret(func, {tir::ArrayArgument{update.data(), {2}}, tir::ArrayArgument{&position, {}},
                          tir::ArrayArgument{state.data(), {3}}});
  };
  run(1);
  EXPECT_THAT([&] { run(2); }, ThrowsMessage<Error>(HasSubstr("position 2 is out of range")));
  EXPECT_THAT(state, ElementsAre(1, 8, 9));
}

}  // namespace
}  // namespace tvm::ops
