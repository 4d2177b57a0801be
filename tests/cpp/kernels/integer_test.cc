// Integer products in the checking interpreter, for every kind of dot product.

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

#include "graph/builder.h"
#include "graph_interpreter.h"
#include "ops/ops.h"
#include "optimize/optimize.h"
#include "target/integer_dots.h"
#include "target/options.h"
#include "tir/op.h"

namespace tvm::kernels {
namespace {

using graph::Exprs;
using graph::Ints;
using graph::Value;

constexpr DataType kSigned = DataType::Int(8);
constexpr DataType kUnsigned = DataType::UInt(8);

auto RunsAs(const std::string& kernel, const std::string& product) {
  return ::testing::ContainsRegex(kernel + "_[a-z_]*integer_" + product);
}

/// The parameter is a CPU.
class IntegerProduct : public ::testing::TestWithParam<const char*> {
 protected:
  static target::Target Target() { return target::Parse(Text("llvm -mcpu=", GetParam())); }

  void SetUp() override {
    if (!HasInstructionsFor(Target().facts.integer_dot, Target())) GTEST_SKIP() << "it needs LLVM";
  }

  tir::Expr Symbol(int64_t size) {
    const tir::Var symbol = tir::Var::Size("n");
    symbols_[symbol] = size;
    return symbol;
  }

  Value Input(DataType dtype, const Exprs& shape) {
    inputs_.push_back(RandomBytes(shape, -128, 127));
    return builder_.Parameter("x", {dtype, shape});
  }

  Value Weight(const Exprs& shape, int largest = 128) {
    return graph::MakeConstant("w", {kSigned, shape},
                               RandomBytes(shape, -largest, std::min(largest, 127)));
  }

  /// Less a zero point that is given at run time.
  Value Centered(const Value& codes) { return Less(codes, Input(codes.dtype(), {})); }
  Value Symmetric(const Value& codes) { return Less(codes, graph::ScalarConstant(kSigned, 0)); }

  Value Emit(std::string_view op, std::vector<Value> inputs, graph::Attributes attributes = {}) {
    return builder_.Emit(ops::Get(op), std::move(inputs), std::move(attributes));
  }

  Value Conv(const Value& x, const Value& weight, int64_t stride, int64_t pad, int64_t groups = 1) {
    return Emit("conv", {x, weight},
                {{"strides", Ints(2, stride)},
                 {"dilations", Ints(2, 1)},
                 {"pads", Exprs(4, pad)},
                 {"groups", groups}});
  }

  /// Expects the bits of the definitions, and gives the optimized graph.
  std::string Check(const std::vector<Value>& results) {
    const graph::Function plain{builder_.Finish(results),
                                std::vector<std::string>(inputs_.size(), "x"),
                                std::vector<std::string>(results.size(), "y")};
    const graph::Function optimized = optimize::Optimize(plain, Target());
    EXPECT_EQ(InterpretGraph(optimized, inputs_, symbols_),
              InterpretGraph(plain, inputs_, symbols_));
    return Text(optimized);
  }

 private:
  Value Less(const Value& codes, const Value& zero) {
    return Emit("remove_zero_point", {codes, zero});
  }

  /// Half of them are at the ends of the range.
  Bytes RandomBytes(const Exprs& shape, int least, int most) {
    Bytes bytes(tir::AsInt(tir::Substitute(tir::Product(shape), symbols_)).value());
    std::uniform_int_distribution<int> distribution(2 * least, 2 * most);
    for (std::byte& byte : bytes)
      byte = static_cast<std::byte>(std::clamp(distribution(random_), least, most));
    return bytes;
  }

  graph::Builder builder_;
  tir::VarMap symbols_;
  std::vector<Bytes> inputs_;
  std::mt19937 random_{1};
};

TEST_P(IntegerProduct, HandlesEveryTailOfWordsAndTiles) {
  std::vector<Value> results;
  for (auto [rows, depth, columns, largest] : std::vector<std::array<int, 4>>{{1, 17, 17, 128},
                                                                              {9, 18, 15, 128},
                                                                              {13, 19, 16, 64},
                                                                              {11, 8, 33, 64},
                                                                              {10, 2, 129, 128}}) {
    results.push_back(Emit("matmul", {Centered(Input(kUnsigned, {rows, depth})),
                                      Symmetric(Weight({depth, columns}, largest))}));
  }
  EXPECT_THAT(Check(results), RunsAs("gemv", "matmul"));
}

TEST_P(IntegerProduct, CopiesAnOperandWhoseDepthIsSymbolicOrStrided) {
  std::vector<Value> results;
  for (const int64_t size : {0, 1, 7}) {
    const tir::Expr depth = Symbol(size);
    results.push_back(Emit("matmul", {Centered(Input(kSigned, {Symbol(7), depth})),
                                      Centered(Input(kUnsigned, {depth, Symbol(9)}))}));
  }
  const Value columns = Emit("transpose", {Input(kUnsigned, {18, 5})}, {{"axes", Ints{1, 0}}});
  results.push_back(Emit("matmul", {Centered(columns), Centered(Weight({18, 17}))}));
  EXPECT_THAT(Check(results), RunsAs("gemm", "matmul"));
}

TEST_P(IntegerProduct, PadsWithTheZeroPoint) {
  const Value x = Centered(Input(kUnsigned, {1, 18, 4, Symbol(3)}));
  const Value image = Centered(Input(kSigned, {1, 3, 5, 5}));
  EXPECT_THAT(Check({Conv(x, Symmetric(Weight({16, 9, 2, 1}, 64)), 1, 1, 2),
                     Conv(image, Centered(Weight({10, 3, 3, 3})), 2, 1)}),
              RunsAs("gemm", "conv"));
}

INSTANTIATE_TEST_SUITE_P(Cpus, IntegerProduct,
                         ::testing::Values("haswell", "cascadelake", "neoverse-n1"));

using IntegerWinograd = IntegerProduct;

TEST_P(IntegerWinograd, HandlesPatchesAndPanelsThatOverhang) {
  const Value x = Centered(Input(kUnsigned, {1, 34, 10, 11}));
  EXPECT_THAT(Check({Conv(x, Symmetric(Weight({33, 34, 3, 3})), 1, 1)}),
              RunsAs("winograd", "conv"));
}

INSTANTIATE_TEST_SUITE_P(Cpus, IntegerWinograd, ::testing::Values("haswell"));

}  // namespace
}  // namespace tvm::kernels
