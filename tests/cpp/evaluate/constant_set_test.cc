#include "evaluate/constant_set.h"

#include <gmock/gmock.h>

#include <cstring>
#include <numeric>

#include "graph/builder.h"
#include "graph/structural.h"
#include "ops/ops.h"

namespace tvm::evaluate {
namespace {

using graph::Value;
using Floats = std::vector<float>;

constexpr DataType kFloat = DataType::Float(32);
/// Too large for the builder to fold, so that operators on it become recipes.
constexpr int64_t kRows = 301;
constexpr int64_t kColumns = 203;

/// A matrix that counts from 0, at an odd address.
Value Matrix() {
  Floats numbers(kRows * kColumns);
  std::iota(numbers.begin(), numbers.end(), 0.0F);
  const auto bytes = std::make_shared<std::vector<std::byte>>(1 + numbers.size() * sizeof(float));
  std::memcpy(bytes->data() + 1, numbers.data(), bytes->size() - 1);
  return graph::MakeConstant("matrix", {kFloat, {kRows, kColumns}},
                             std::shared_ptr<const std::byte>(bytes, bytes->data() + 1));
}

Value Recipe(const char* op, std::vector<Value> inputs, graph::Attributes attributes = {}) {
  graph::Builder builder;
  builder.SetSources({"Node \"source\""});
  Value result = builder.Emit(ops::Get(op), std::move(inputs), std::move(attributes));
  EXPECT_NE(result->constant.value().recipe, nullptr);
  return result;
}

Value Transposed(const Value& matrix) {
  return Recipe("transpose", {matrix}, {{"axes", graph::Ints{1, 0}}});
}

std::vector<Floats> Evaluate(const ConstantSet& set) {
  std::vector<Floats> results;
  set.Evaluate([&](std::string_view bytes) {
    results.emplace_back(bytes.size() / sizeof(float));
    std::memcpy(results.back().data(), bytes.data(), bytes.size());
  });
  return results;
}

TEST(ConstantSet, ComputesRecipesThatShareIntermediates) {
  const Value transposed = Transposed(Matrix());
  const Value view = graph::MakeRecipe({&graph::kView,
                                        {{"offset", graph::Exprs{kRows}}},
                                        {transposed},
                                        {graph::ValueNode{"row", {kFloat, {2}}}}});
  ConstantSet set;
  EXPECT_EQ(set.Add(view), 0);
  EXPECT_EQ(set.Add(Recipe("add", {transposed, transposed})), 64);
  EXPECT_EQ(set.Add(transposed) % 64, 0);

  Floats expected;
  Floats doubled;
  for (int64_t column = 0; column < kColumns; ++column) {
    for (int64_t row = 0; row < kRows; ++row) {
      expected.push_back(static_cast<float>(row * kColumns + column));
      doubled.push_back(2 * expected.back());
    }
  }
  EXPECT_EQ(Evaluate(set), (std::vector<Floats>{{1, kColumns + 1}, doubled, expected}));
}

TEST(ConstantSet, StoresEqualConstantsOnce) {
  const Value matrix = Matrix();
  ConstantSet set;
  EXPECT_EQ(set.Add(Transposed(matrix)), set.Add(Transposed(matrix)));
  EXPECT_EQ(set.Add(graph::ScalarConstant(kFloat, 2)), set.Add(graph::ScalarConstant(kFloat, 2)));
  EXPECT_EQ(Evaluate(set).size(), 2);
}

TEST(ConstantSet, KeepsLookAlikesApart) {
  const Value matrix = Matrix();
  ConstantSet set;
  set.Add(Recipe("add", {matrix, graph::ScalarConstant(kFloat, 1)}));
  set.Add(Recipe("add", {matrix, graph::ScalarConstant(kFloat, 2)}));
  set.Add(Recipe("multiply", {matrix, graph::ScalarConstant(kFloat, 2)}));
  const std::vector<Floats> results = Evaluate(set);
  ASSERT_EQ(results.size(), 3);
  EXPECT_EQ((Floats{results[0][5], results[1][5], results[2][5]}), (Floats{6, 7, 10}));
}

TEST(ConstantSet, AFailureNamesTheNode) {
  const Value indices = Recipe("cast", {Matrix()}, {{"dtype", tir::kIndexType}});
  const Value table = Recipe("sum", {Matrix()}, {{"axes", graph::Ints{0}}});
  ConstantSet set;
  set.Add(Recipe("take", {table, indices}, {{"axis", int64_t{0}}}));
  EXPECT_THAT([&] { Evaluate(set); },
              ::testing::ThrowsMessage<Error>(::testing::StartsWith("Node \"source\": ")));
}

}  // namespace
}  // namespace tvm::evaluate
