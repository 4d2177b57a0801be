#include <sstream>

#include "lower/gpu/fixture.h"
#include "lower/lower.h"

namespace tvm::lower {
namespace {

using namespace tir;

class GpuKernelTest : public GpuLoweringTest {
 protected:
  /// Four lanes in each of 64 threads.
  void Lanes(const LoopBody& body) {
    Threads(64, [&](Expr t) { code.Vectorized("v", 4, [&](Expr v) { body(t * 4 + v); }); });
  }

  /// The bytes of each access of the first kernel to a tensor.
  std::vector<int> AccessSizes() {
    const Stmt body = Lowered().body;
    std::vector<int> sizes;
    const auto add = [&](const Buffer& buffer, DataType dtype) {
      if (buffer->scope == Scope::kGlobal) sizes.push_back(dtype.bytes() * dtype.lanes());
    };
    VisitExprs(body, [&](const Expr& expr) {
      if (const auto* load = expr.As<Load>()) add(load->buffer, load->dtype);
    });
    VisitStmts(body, [&](const Stmt& stmt) {
      if (const auto* store = stmt.As<Store>()) add(store->buffer, store->value.dtype());
    });
    return sizes;
  }

  static int WideOperations(const DeviceKernel& kernel) {
    int count = 0;
    VisitExprs(kernel.body, [&](const Expr& expr) {
      count += expr.As<Binary>() && expr.As<Binary>()->a.dtype() == kIndexType;
    });
    return count;
  }

  /// Blocks along x, y and z.
  std::vector<int64_t> FirstGrid() const {
    std::vector<int64_t> blocks;
    VisitStmts(program.host->body, [&](const Stmt& stmt) {
      if (!IsInstruction(stmt, InstructionOp::kLaunch) || !blocks.empty()) return;
      for (int i = 1; i <= 3; ++i) blocks.push_back(AsInt(stmt.As<Instruction>()->args[i]).value());
    });
    return blocks;
  }
};

using Sizes = std::vector<int>;

TEST_F(GpuKernelTest, CopiesAsMuchAtOnceAsAlignmentAllows) {
  Lanes([&](Expr i) { code.Store(y, {i}, x({i}) * x({i + 2})); });
  EXPECT_EQ(AccessSizes(), (Sizes{16, 8, 8, 16}));
  Lanes([&](Expr i) { code.Store(y, {i}, x({i + 1})); });
  EXPECT_EQ(AccessSizes(), (Sizes{4, 4, 4, 4, 16}));
  Lanes([&](Expr i) { code.Store(y, {i * 2}, code.Bind("value", x({i}) + 1)); });
  EXPECT_EQ(AccessSizes(), (Sizes{16, 4, 4, 4, 4}));
}

TEST_F(GpuKernelTest, KeepsCopiesUnderGuardsThatAllLanesShare) {
  Lanes([&](Expr i) { code.If(i < 100, [&] { code.Store(y, {i}, x({i})); }); });
  EXPECT_EQ(AccessSizes(), (Sizes{16, 16}));
  Lanes([&](Expr i) {
    code.Store(y, {i}, IfThenElse(i >= 4 && i < n * 4, x({i - 4}), Const(kFloat, 0)));
  });
  EXPECT_EQ(AccessSizes(), (Sizes{16, 16}));
}

TEST_F(GpuKernelTest, OnlyTheRaggedVectorIsScalar) {
  Lanes([&](Expr i) { code.If(i < n, [&] { code.Store(row, {i}, 0); }); });
  const Sizes sizes = AccessSizes();
  EXPECT_EQ(sizes.at(0), 16);
  EXPECT_EQ(sizes.back(), 4);
}

TEST_F(GpuKernelTest, CopiesRowsThatACheckedIndexPicks) {
  const Buffer rows("rows", kFloat, {n, 256});
  Lanes([&](Expr i) {
    code.Store(y, {i}, rows({MakeCall(Intrinsic::kCheckedIndex, {table({0}), n}), i}));
  });
  const DeviceKernel& kernel = Lowered(PrimFuncNode{{rows, y, table}, code.Finish()});
  VisitExprs(kernel.body, [&](const Expr& expr) {
    if (const auto* load = expr.As<Load>(); load && load->buffer.same_as(rows)) {
      EXPECT_EQ(load->dtype.lanes(), 4);
    }
  });
  ASSERT_EQ(kernel.failures.size(), 1);
  EXPECT_EQ(kernel.failures[0].message, "index {} is out of range for an axis of size {}");
}

TEST_F(GpuKernelTest, NarrowsIndicesByProof) {
  for (int64_t rows : {1 << 10, 1 << 24}) {
    const Buffer matrix("matrix", kFloat, {rows, 256});
    gpu.limits.blocks[0] = (int64_t{1} << 31) - 1;
    Blocks(rows, [&](Expr b) {
      Threads(256, [&](Expr t) { code.Store(matrix, {b, t}, x({(b + t) / 3 % 100})); });
    });
    // Only the product and the sum of the stored index can leave int32.
    EXPECT_EQ(WideOperations(Lowered(PrimFuncNode{{matrix, x}, code.Finish()})), rows >> 24 << 1);
    EXPECT_EQ(program.kernels.size(), 1);
  }
}

TEST_F(GpuKernelTest, SymbolicSizesGetANarrowKernelAndAWideOne) {
  Blocks(CeilDiv(n * n, 64), [&](Expr b) {
    Threads(64, [&](Expr t) {
      const Expr i = b * 64 + t;
      code.If(i < n * n, [&] { code.Store(row, {i / n}, x({i % n})); });
    });
  });
  EXPECT_EQ(WideOperations(Lowered()), 0) << program.kernels[0];
  ASSERT_EQ(program.kernels.size(), 2);
  EXPECT_GT(WideOperations(program.kernels[1]), 0);
}

TEST_F(GpuKernelTest, ComputesACommonIndexOnce) {
  Threads(64, [&](Expr t) {
    code.Unrolled("i", 8, [&](Expr i) { code.Store(y, {t / 3 * 8 + i}, x({t / 3 * 8 + i + 1})); });
  });
  int divisions = 0;
  VisitExprs(Lowered().body, [&](const Expr& expr) {
    divisions += expr.As<Binary>() && expr.As<Binary>()->op == BinaryOp::kFloorDiv;
  });
  EXPECT_EQ(divisions, 1);
}

TEST_F(GpuKernelTest, FoldsAGridThatExceedsAnAxis) {
  gpu.limits.blocks = {10, 10, 10};
  for (const auto& [count, grid] :
       {std::pair{10, std::vector<int64_t>{10, 1, 1}}, {11, {6, 2, 1}}, {1000, {10, 10, 10}}}) {
    Blocks(count, [&](Expr b) { code.Store(y, {b}, 0); });
    Lowered();
    EXPECT_EQ(FirstGrid(), grid);
  }
  Blocks(1001, [&](Expr b) { code.Store(y, {b}, 0); });
  EXPECT_TRUE(IsRefused("1001 blocks, but the target's limit on blocks is 10 * 10 * 10"));
}

TEST_F(GpuKernelTest, ThreadsNeedOnlyAConstantBound) {
  Blocks(CeilDiv(n, 32), [&](Expr b) {
    Threads(Min(n - b * 32, 32), [&](Expr t) { code.Store(row, {b * 32 + t}, 0); });
  });
  EXPECT_EQ(Lowered().threads[0], 32);
  Threads(n, [&](Expr t) { code.Store(row, {t}, 0); });
  EXPECT_TRUE(IsRefused("of extent n is bound to threadIdx.x, but the target's limit"));
}

TEST_F(GpuKernelTest, NamesTheLimitThatAKernelExceeds) {
  code.Loop(ForKind::kThreadY, "u", 32,
            [&](Expr u) { Threads(16, [&](Expr t) { code.Store(y, {u * 16 + t}, 0); }); });
  EXPECT_TRUE(IsRefused("16 * 32 * 1 threads, but the target's limit on threads per block is 256"));

  for (Scope scope : {Scope::kShared, Scope::kLocal}) {
    Threads(2, [&](Expr t) {
      const Buffer big = code.Allocate("big", kFloat, {10000}, scope);
      code.Store(big, {table({t})}, 1);
      code.Store(y, {t}, big({table({t})}));
    });
    EXPECT_TRUE(IsRefused(scope == Scope::kShared ? "40000 bytes of shared memory"
                                                  : "40000 bytes of local memory"));
  }

  gpu.limits.arguments = 1;
  Threads(2, [&](Expr t) { code.Store(y, {t}, x({t})); });
  EXPECT_TRUE(IsRefused("takes 2 tensors and scalars, but the target's limit on arguments is 1"));
}

TEST_F(GpuKernelTest, RefusesWhatBlocksOrThreadsCannotDo) {
  code.Serial("i", 4, [&](Expr i) { code.Store(y, {i}, 0); });
  EXPECT_TRUE(IsRefused("y is in the GPU's memory, but is accessed outside every kernel. Bind"));

  const Buffer s = Shared({4});
  Blocks(4, [&](Expr b) { code.Store(s, {b}, 0); });
  Blocks(4, [&](Expr b) { code.Store(y, {b}, s({b})); });
  EXPECT_TRUE(IsRefused("s is not global and cannot pass from one kernel to the next"));

  Blocks(4, [&](Expr b) {
    code.Serial("k", 4, [&](Expr k) {
      code.Loop(ForKind::kBlockY, "c", 4, [&](Expr c) {
        code.Store(y, {b * 64 + k * 4 + c + 4}, y({b * 64 + k * 4 + 3 - c}));
      });
    });
  });
  EXPECT_TRUE(IsRefused("would have to wait for one another"));

  Threads(4, [&](Expr t) { Threads(4, [&](Expr u) { code.Store(y, {t * 4 + u}, 0); }); });
  EXPECT_TRUE(IsRefused("must be the same in every iteration"));
}

TEST_F(GpuKernelTest, ACpuRefusesBoundLoops) {
  Threads(4, [&](Expr t) { code.Store(y, {t}, 0); });
  try {
    Lower(Written(), {});
    FAIL();
  } catch (const Error& error) {
    EXPECT_NE(std::string(error.what()).find("needs a GPU target"), std::string::npos);
  }
}

TEST_F(GpuKernelTest, TheHostAllocatesTemporariesAndRunsOuterLoops) {
  const Buffer between = code.Allocate("between", kFloat, {n}, Scope::kGlobal);
  code.Serial("step", 3, [&](Expr step) {
    Threads(4, [&](Expr t) { code.Store(between, {t}, x({t + step})); });
    Threads(4, [&](Expr t) { code.Store(y, {t}, between({3 - t})); });
  });
  std::ostringstream text;
  text << Lowered();
  EXPECT_NE(text.str().find("def f_kernel0("), std::string::npos);
  EXPECT_EQ(program.kernels.size(), 2);
  ASSERT_TRUE(program.host->body.As<Allocate>());
  EXPECT_TRUE(program.host->body.As<Allocate>()->body.As<For>());
}

}  // namespace
}  // namespace tvm::lower
