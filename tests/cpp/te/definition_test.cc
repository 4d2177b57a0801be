#include <gmock/gmock.h>

#include <cmath>

#include "support/text.h"
#include "te/tensor.h"
#include "tir/interpreter.h"
#include "tir/op.h"
#include "tir/verifier.h"

namespace tvm::te {
namespace {

using ::testing::ElementsAre;
using tir::ArrayArgument;
using tir::BinaryOp;

constexpr DataType kFloat = DataType::Float(32);

template <typename T>
std::vector<T> Evaluated(const Definition& definition, std::vector<T> input, int64_t count) {
  const tir::PrimFunc func = CreatePrimFunc(definition);
  tir::Verify(func);
  std::vector<T> output(count, 99);
  tir::Interpret(func, {ArrayArgument{input.data(), {std::ssize(input)}},
                        ArrayArgument{output.data(), {count}, false}});
  return output;
}

Definition Reduction(BinaryOp reducer, DataType dtype, const tir::Expr& size) {
  DefinitionBuilder define;
  const Tensor x = define.Placeholder("x", dtype, {size});
  return define.Finish(
      {define.Reduce("y", reducer, {1}, {size}, [&](auto&, const Indices& k) { return x(k); })});
}

TEST(Definition, ChainsStagesAndDropsUnusedOnes) {
  DefinitionBuilder define;
  const Tensor x = define.Placeholder("x", kFloat, {3});
  define.Compute("unused", {3}, [&](const Indices& i) { return x(i); });
  const Tensor square =
      define.Compute("square", {3}, [&](const Indices& i) { return x(i) * x(i); });
  const Tensor window = define.Reduce(
      "window", BinaryOp::kAdd, {3}, {3},
      [&](const Indices& i, const Indices& k) { return LoadOr(square, {i[0] + k[0] - 1}, 100); });
  const Definition definition = define.Finish({window});
  EXPECT_EQ(definition.stages.size(), 2U);
  EXPECT_THAT(Evaluated<float>(definition, {1, 2, 3}, 3), ElementsAre(105, 14, 113));
}

TEST(Definition, ReducingNothingGivesTheIdentity) {
  for (const tir::Expr& size : {tir::Expr(0), tir::Expr(tir::Var::Size("n"))}) {
    for (const auto& [reducer, identity] :
         {std::pair{BinaryOp::kAdd, 0.0F}, {BinaryOp::kMul, 1.0F}, {BinaryOp::kMax, -INFINITY}}) {
      EXPECT_THAT(Evaluated<float>(Reduction(reducer, kFloat, size), {}, 1), ElementsAre(identity));
    }
  }
  EXPECT_THAT(Evaluated<float>(Reduction(BinaryOp::kMul, kFloat, tir::Var::Size("n")), {2, 3}, 1),
              ElementsAre(6));
}

TEST(Definition, HalfWidthSumsAccumulateInFloat32) {
  // In bfloat16, 256 + 1 is 256.
  constexpr uint16_t kOne = 0x3F80;
  constexpr uint16_t kFiveHundredTwelve = 0x4400;
  EXPECT_THAT(Evaluated(Reduction(BinaryOp::kAdd, DataType::BFloat(16), 512),
                        std::vector<uint16_t>(512, kOne), 1),
              ElementsAre(kFiveHundredTwelve));
}

TEST(ExpandPadding, TestsOnlyWhatMayFail) {
  const Tensor x("x", kFloat, {4, 8});
  const tir::Var i("i");
  const tir::Var j("j");
  arith::Analyzer analyzer;
  analyzer.Bind(i, 0, 4);
  analyzer.Bind(j, 0, 8);
  EXPECT_EQ(Text(ExpandPadding(LoadOr(x, {i, j - 1}, 0), analyzer)),
            "T.if_then_else(0 <= j - 1, x[i, j - 1], T.float32(0.0))");
  EXPECT_EQ(Text(ExpandPadding(LoadOr(x, {i, j}, 0), analyzer)), "x[i, j]");
  EXPECT_EQ(Text(ExpandPadding(LoadOr(x, {i, 0}, 0))),
            "T.if_then_else(0 <= i and i < 4, x[i, 0], T.float32(0.0))");
}

}  // namespace
}  // namespace tvm::te
