#include "kernel_fixture.h"
#include "kernels/knobs.h"

// Users' records hold the settings' names, so each case also lists them.

namespace tvm::kernels {
namespace {

Value Product(KernelCase& c, const tir::Expr& rows, int64_t depth, int64_t columns) {
  return c.Emit("relu", {c.Emit("matmul", {c.Input({rows, depth}), c.Weight({depth, columns})})});
}

Value Dense(KernelCase& c, const Exprs& shape) {
  const Value x = c.Conv(c.Input(shape), c.Weight({3, 1, 1, 1}), 1, 0);
  return c.Emit("relu", {c.Conv(x, c.Weight({9, 3, 3, 3}), 1, 1)});
}

Value Attend(KernelCase& c, const tir::Expr& queries, const tir::Expr& keys, int64_t width) {
  return c.Emit(
      "attention",
      {c.Input({1, queries, 2}), c.Input({1, keys, 2}), c.Input({1, keys, width}), c.Input({keys})},
      {{"scale", 0.5}});
}

TEST(Knobs, TakeOnlyWhatIsOffered) {
  Knobs knobs(Settings{{"unroll", 8}, {"rows", 99}});
  EXPECT_EQ(knobs.Choose("unroll", 4, {2, 8}), 8);
  EXPECT_EQ(knobs.Choose("prefetch", 1, {0}), 1);
  EXPECT_FALSE(knobs.TookRecord());
  EXPECT_EQ(knobs.Choose("rows", 6, {4}), 6);
  EXPECT_FALSE(knobs.TookRecord());
}

TEST(Knobs, TakeARecordFromBeforeAChoiceWasOffered) {
  Knobs knobs(Settings{{"unroll", 8}});
  knobs.Choose("unroll", 4, {2, 8});
  knobs.Choose("prefetch", 1, {0});
  EXPECT_TRUE(knobs.TookRecord());
}

TEST(Knobs, OfferOneValueForEachEffect) {
  Knobs knobs{Settings{}};
  knobs.Choose("rows", 8, {2, 3, 9}, [](int64_t rows) { return rows / 2; });
  ASSERT_EQ(knobs.decisions()[0].alternatives.size(), 2);
  EXPECT_EQ(knobs.decisions()[0].alternatives[1].settings.at("rows"), 2);
}

TEST(Alternatives, OfAProduct) {
  KernelCase c;
  EXPECT_EQ(c.CheckAlternatives({Product(c, 53, 11, 19)}),
            "prefetch rows tall_sweep_rows unroll vectors");
}

TEST(Alternatives, OfAProductWithSymbolicRows) {
  for (int64_t rows : {1, 29}) {
    KernelCase c;
    EXPECT_EQ(c.CheckAlternatives({Product(c, c.Symbol(rows), 9, 17)}),
              "prefetch rows sweep_rows tall_sweep_rows unroll vectors");
  }
}

TEST(Alternatives, OfAConvolution) {
  KernelCase c;
  EXPECT_EQ(c.CheckAlternatives({Dense(c, {1, 1, 9, 14})}),
            "patch prefetch rows share_patches shared_patches tall_sweep_rows unroll vectors");
}

TEST(Alternatives, OfAConvolutionOfSymbolicImages) {
  KernelCase c;
  EXPECT_EQ(
      c.CheckAlternatives({Dense(c, {c.Symbol(2), 1, c.Symbol(3), c.Symbol(6)})}),
      "own_patches patch prefetch rows shared_patches sweep_rows tall_sweep_rows unroll vectors");
}

TEST(Alternatives, OfWindowsWithASummary) {
  KernelCase c;
  const Value x = c.Conv(c.Input({1, 35, 2, c.Symbol(13)}), c.Weight({35, 1, 3, 3}), 1, 1, 35);
  const Value mean = c.Emit("mean", {x}, {{"axes", Ints{2, 3}}, {"keepdims", int64_t{1}}});
  EXPECT_EQ(c.CheckAlternatives({c.Emit("multiply", {x, mean})}), "positions task_vectors");
}

TEST(Alternatives, OfAChain) {
  KernelCase c;
  Value x = c.Conv(c.Input({1, 2, 9, 7}), c.Weight({17, 2, 1, 1}), 1, 0);
  x = c.Emit("relu", {c.Conv(x, c.Weight({17, 1, 3, 3}), 1, 1, 17)});
  EXPECT_EQ(c.CheckAlternatives({c.Conv(x, c.Weight({9, 17, 1, 1}), 1, 0)}),
            "bands positions projection_rows projection_vectors rows vectors");
}

TEST(Alternatives, OfAttention) {
  KernelCase c;
  EXPECT_EQ(c.CheckAlternatives({Attend(c, 19, 71, 9)}),
            "chunk_keys query_vectors tasks_per_core value_rows value_vectors");
}

TEST(Alternatives, OfAttentionWithOneQuery) {
  KernelCase c;
  EXPECT_EQ(c.CheckAlternatives({Attend(c, 1, c.Symbol(141), 9)}), "keys_ahead piece_keys");
}

}  // namespace
}  // namespace tvm::kernels
