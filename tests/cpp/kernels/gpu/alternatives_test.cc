#include "kernels/kernel_fixture.h"

// Users' records hold the settings' names, so each case also lists them.

namespace tvm::kernels {
namespace {

TEST(GpuAlternatives, OfRows) {
  KernelCase c;
  const Value total =
      c.Emit("sum", {c.Input({5, 301})}, {{"axes", Ints{1}}, {"keepdims", int64_t{0}}});
  const Value product = c.Emit("matmul", {c.Input({1, 67}), c.Weight({67, 7})});
  EXPECT_EQ(c.CheckAlternatives({total, c.Emit("relu", {product})}, true),
            "parts team_size teams_per_block");
}

TEST(GpuAlternatives, OfAProduct) {
  KernelCase c;
  const Value product = c.Emit("matmul", {c.Input({19, 9}), c.Weight({9, 7})});
  EXPECT_EQ(c.CheckAlternatives({c.Emit("relu", {product})}, true),
            "columns depth rows splits stages");
}

TEST(GpuAlternatives, OfAttention) {
  KernelCase c;
  const Value attended = c.Emit(
      "attention", {c.Input({1, 5, 2}), c.Input({1, 19, 2}), c.Input({1, 19, 3}), c.Input({19})},
      {{"scale", 0.5}});
  EXPECT_EQ(c.CheckAlternatives({attended}, true), "keys queries threads");
}

}  // namespace
}  // namespace tvm::kernels
