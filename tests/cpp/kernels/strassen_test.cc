#include <gtest/gtest.h>

#include <array>
#include <random>

#include "kernels/cpu/gemm.h"
#include "kernels/storage.h"
#include "te/tensor.h"
#include "tir/interpreter.h"
#include "tir/op.h"

// The cost formula chooses Strassen's method only at sizes that are too large to interpret, so
// these tests choose it themselves.

namespace tvm::kernels::cpu {
namespace {

using Floats = std::vector<float>;
using te::Indices;

constexpr DataType kFloat = DataType::Float(32);

/// Small ones, whose sums are exact in any order.
Floats Integers(int64_t count) {
  std::mt19937 random(count);
  Floats values(count);
  for (float& value : values) value = static_cast<float>(random() % 17) - 8;
  return values;
}

/// a b + 1, over flat storage.
Computation Product(const tir::Expr& rows, int64_t depth, int64_t columns) {
  te::DefinitionBuilder define;
  te::Tensor a = define.Placeholder("a", kFloat, {rows, depth});
  te::Tensor b = define.Placeholder("b", kFloat, {depth, columns});
  te::Tensor sum = define.Reduce("sum", tir::BinaryOp::kAdd, {rows, columns}, {depth},
                                 [&](const Indices& i, const Indices& k) {
                                   return a({i[0], k[0]}) * b({k[0], i[1]});
                                 });
  te::Tensor result = define.Compute(
      "result", sum->shape, [&](const Indices& i) { return sum(i) + tir::Const(kFloat, 1); });
  const std::vector<te::Stage> stages = define.Finish({result}).stages;
  const std::vector<tir::Var>& axes = stages.back().axes;
  return ApplyLayouts({{{a}, {b, true}}, stages, {"c", kFloat, sum->shape}, {axes[0], axes[1]}},
                      {{}, {}}, {});
}

void ExpectExact(int64_t rows, int64_t depth, int64_t columns, bool is_symbolic, TileShape shape) {
  const tir::Var symbol = tir::Var::Size("rows");
  const Computation product = Product(is_symbolic ? tir::Expr(symbol) : rows, depth, columns);
  const Draft draft = Gemm(product, MatchContraction(product).value(),
                           {shape, 16, 16, 2 * shape.rows}, {.cores = 1});
  ASSERT_EQ(draft.name, is_symbolic ? "gemm" : "strassen");

  const Computation& packing = draft.preparations.at(0);
  const std::vector<te::Axis> axes = SpatialAxes(packing.result());
  tir::Builder code;
  code.Nest("i", ExtentsOf(axes), [&](const std::vector<tir::Expr>& point) {
    code.Store(packing.output, tir::Substitute(packing.output_indices, AxesAt(axes, point)),
               tir::Substitute(packing.result().value, AxesAt(axes, point)));
  });
  code.Append(draft.body);

  Floats a = Integers(rows * depth);
  Floats b = Integers(depth * columns);
  Floats packed(tir::AsInt(packing.output->shape[0]).value());
  Floats actual(rows * columns);
  auto array = [](Floats& values, bool initialized) {
    return tir::ArrayArgument{values.data(), {std::ssize(values)}, initialized};
  };
  tir::Interpret(
      tir::PrimFuncNode{{symbol, product.inputs[0].buffer, product.inputs[1].buffer, packing.output,
                         product.output},
                        code.Finish()},
      {rows, array(a, true), array(b, true), array(packed, false), array(actual, false)});

  Floats expected(rows * columns, 1);
  for (int64_t i = 0; i < rows * columns; ++i) {
    for (int64_t k = 0; k < depth; ++k)
      expected[i] += a[i / columns * depth + k] * b[k * columns + i % columns];
  }
  EXPECT_EQ(actual, expected) << rows << " x " << depth << " x " << columns;
}

TEST(Strassen, HandlesOddRowsAndAPanelWithNoPartner) {
  for (auto [rows, depth, columns] :
       std::vector<std::array<int64_t, 3>>{{12, 16, 32}, {13, 32, 17}, {29, 16, 35}, {23, 16, 3}})
    ExpectExact(rows, depth, columns, false, {6, 2, 8});
  ExpectExact(19, 16, 33, false, {4, 1, 16});
}

TEST(Strassen, TakesManyRowsInRounds) {
  ExpectExact(267, 16, 7, false, {6, 1, 4});
  ExpectExact(265, 16, 16, true, {3, 1, 1});
}

TEST(Strassen, IsChosenAsTheKernelRunsIfTheRowsAreSymbolic) {
  for (int64_t rows : {0, 1, 11, 12, 13, 15, 26}) ExpectExact(rows, 16, 19, true, {6, 2, 4});
}

}  // namespace
}  // namespace tvm::kernels::cpu
