#include "lower/gpu/fixture.h"
#include "lower/gpu/thread_reduction.h"

namespace tvm::lower {
namespace {

using namespace tir;
using BarrierTest = GpuLoweringTest;

TEST_F(BarrierTest, SeparatesAWriteFromAnotherThreadsRead) {
  Blocks(4, [&](Expr b) {
    Buffer s = Shared({64});
    Threads(64, [&](Expr t) { code.Store(s, {t}, x({b * 64 + t})); });
    Threads(64, [&](Expr t) { code.Store(y, {b * 64 + t}, s({63 - t})); });
  });
  EXPECT_EQ(Outline(), "s|y");
}

TEST_F(BarrierTest, NoneWhereAThreadReadsWhatItWrote) {
  Blocks(4, [&](Expr b) {
    Buffer s = Shared({2, 64});
    code.Serial("i", 2, [&](Expr i) {
      Threads(64, [&](Expr t) { code.Store(s, {i, t}, x({t})); });
    });
    Threads(64, [&](Expr t) { code.Store(y, {b * 64 + t}, s({0, t}) + s({1, t})); });
  });
  EXPECT_EQ(Outline(), "[s]y");
}

TEST_F(BarrierTest, KeepsTheNextIterationFromOverwriting) {
  Blocks(4, [&](Expr b) {
    Buffer s = Shared({64});
    code.Serial("k", 8, [&](Expr k) {
      Threads(64, [&](Expr t) { code.Store(s, {t}, x({k * 64 + t})); });
      Threads(64, [&](Expr t) { code.Store(y, {b * 512 + k * 64 + t}, s({63 - t})); });
    });
  });
  EXPECT_EQ(Outline(), "[|s|y]");
}

TEST_F(BarrierTest, ADoubleBufferNeedsOneForEachIteration) {
  Blocks(4, [&](Expr b) {
    Buffer s = Shared({2, 64});
    Threads(64, [&](Expr t) { code.Store(s, {0, t}, x({t})); });
    code.Serial("k", 8, [&](Expr k) {
      Threads(64, [&](Expr t) { code.Store(s, {(k + 1) % 2, t}, x({k * 64 + t})); });
      Threads(64, [&](Expr t) { code.Store(y, {b * 512 + k * 64 + t}, s({k % 2, 63 - t})); });
    });
  });
  EXPECT_EQ(Outline(), "s[|sy]");
}

TEST_F(BarrierTest, CountsThoseThatAreThere) {
  Blocks(4, [&](Expr b) {
    Buffer s = Shared({64});
    Threads(64, [&](Expr t) {
      code.Store(s, {t}, x({t}));
      code.Instruction(InstructionOp::kBarrier);
      code.Store(y, {b * 64 + t}, s({63 - t}));
    });
  });
  EXPECT_EQ(Outline(), "s|y");
}

TEST_F(BarrierTest, OneInALoopThatMayNotRunDoesNotCount) {
  Blocks(4, [&](Expr b) {
    Buffer s = Shared({64});
    Threads(64, [&](Expr t) { code.Store(s, {t}, x({t})); });
    code.Serial("k", b, [&](Expr) { code.Instruction(InstructionOp::kBarrier); });
    Threads(64, [&](Expr t) { code.Store(y, {b * 64 + t}, s({63 - t})); });
  });
  EXPECT_EQ(Outline(), "s[|]|y");
}

TEST_F(BarrierTest, OrdersGlobalMemoryBetweenThreadLoops) {
  Blocks(4, [&](Expr b) {
    code.Store(x, {b}, 1);
    Threads(64, [&](Expr t) { code.Store(y, {b * 64 + t}, x({b})); });
  });
  EXPECT_EQ(Outline(), "x|y");
}

TEST_F(BarrierTest, TrustsOneThreadLoopWithGlobalMemory) {
  Threads(64, [&](Expr t) {
    code.Serial("k", table({t}), [&](Expr k) { code.Store(y, {table({k}) + t}, y({t})); });
  });
  EXPECT_EQ(Outline(), "[y]");
}

TEST_F(BarrierTest, TheConditionOfAWhileLoopIsARead) {
  Blocks(2, [&](Expr b) {
    Buffer s = Shared({1});
    code.Store(s, {0}, x({b}));
    code.While(s({0}) > 0, [&] {
      Threads(64, [&](Expr t) { code.Store(y, {b * 64 + t}, 1); });
      code.Store(s, {0}, s({0}) - 1);
    });
  });
  EXPECT_EQ(Outline(), "s|[y|s|]");
}

// The verifier would find one that only some threads reach.
TEST_F(BarrierTest, LeavesABranchThatOnlySomeThreadsTake) {
  Threads(64, [&](Expr t) {
    code.If(x({t}) > 0, [&] {
      Buffer s = Shared({64});
      code.Serial("k", 3, [&](Expr k) {
        code.Store(s, {t}, x({t + k}));
        code.Store(y, {k * 64 + t}, s({t / 2 * 2}));
      });
    });
  });
  EXPECT_EQ(Outline(), "[|s|y]");
}

TEST_F(BarrierTest, IsRefusedInALoopWhoseLengthDiffersBetweenThreads) {
  Threads(64, [&](Expr t) {
    Buffer s = Shared({64});
    code.Serial("k", t, [&](Expr k) {
      code.Store(s, {t}, x({k}));
      code.Store(y, {t}, s({63 - t}));
    });
  });
  EXPECT_TRUE(IsRefused("inside the loop k, but do not all run it equally often"));
}

TEST_F(BarrierTest, ALocalBufferThatThreadsExchangeBecomesShared) {
  for (bool exchanges : {false, true}) {
    Blocks(4, [&](Expr b) {
      Buffer l = code.Allocate("l", kFloat, {64});
      Threads(64, [&](Expr t) { code.Store(l, {t}, x({t})); });
      Threads(64, [&](Expr t) { code.Store(y, {b * 64 + t}, l({exchanges ? 63 - t : t})); });
    });
    EXPECT_EQ(Outline(), exchanges ? "l|y" : "y");
  }
}

TEST_F(BarrierTest, AReductionShufflesAsFarAsTheSubgroupReaches) {
  struct Case {
    int subgroup_size;
    int64_t threads;
    const char* outline;
  };
  for (const auto& [subgroup_size, threads, outline] :
       {Case{32, 32, "xxxxxy"}, Case{64, 64, "xxxxxxy"}, Case{32, 96, "xxxxxp|y"},
        Case{32, 12, "p|y"}, Case{1, 256, "p|p|y"}}) {
    gpu.subgroup_size = subgroup_size;
    const int64_t count = threads;
    Threads(count, [&](Expr t) {
      const Reducer add = [](const Expr& a, const Expr& b) { return a + b; };
      code.Store(y, {t}, ReduceOverThreads(code, {x({t})}, add, {t, count, {{1, count}}}, gpu)[0]);
    });
    EXPECT_EQ(Outline(), outline);
  }
}

}  // namespace
}  // namespace tvm::lower
