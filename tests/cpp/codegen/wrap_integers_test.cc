#include "codegen/gpu/wrap_integers.h"

#include "codegen/device_kernels.h"
#include "tir/traverse.h"

namespace tvm::codegen {
namespace {

using namespace tir;

constexpr DataType kInt32 = DataType::Int(32);

/// How many operations are left to the signed arithmetic of C, given a thread below 32, a loop
/// variable below 1000 and a loaded value.
int CountSigned(DataType dtype, const std::function<Expr(Expr, Expr, Expr)>& formula) {
  Buffer x("x", dtype, {1});
  auto kernel = MakeKernel({x}, [&](Builder& code, const Expr& thread) {
    code.Serial("i", 1000, [&](const Expr& i) {
      code.Store(x, {0}, formula(thread, code.Bind("narrow", CastTo(kInt32, i)), x({0})));
    });
  });
  int count = 0;
  VisitExprs(WrapIntegers(kernel), [&](const Expr& expr) {
    count += expr.As<Binary>() && (expr.dtype().is_int() || expr.dtype().bits() < 32);
  });
  return count;
}

TEST(WrapIntegers, LeavesWhatCannotOverflow) {
  EXPECT_EQ(CountSigned(kInt32, [](Expr thread, Expr i, Expr) { return i * 32 + thread - 5; }), 3);
  EXPECT_EQ(CountSigned(kInt32, [](Expr thread, Expr, Expr) { return thread + (INT32_MAX - 31); }),
            1);
  EXPECT_EQ(CountSigned(kInt32,
                        [](Expr, Expr, Expr x) { return MakeBinary(BinaryOp::kAnd, x, 255) * 4; }),
            2);
}

TEST(WrapIntegers, MakesTheRestUnsigned) {
  EXPECT_EQ(CountSigned(kInt32, [](Expr thread, Expr, Expr) { return thread + (INT32_MAX - 30); }),
            0);
  EXPECT_EQ(CountSigned(kInt32, [](Expr, Expr i, Expr) { return i * 1103515245 + 1; }), 0);
  for (DataType dtype : {DataType::UInt(16), kInt32, kIndexType}) {
    EXPECT_EQ(CountSigned(dtype, [](Expr, Expr, Expr x) { return x * x - 1; }), 0) << dtype;
  }
}

}  // namespace
}  // namespace tvm::codegen
