#include "lower/before_and_after.h"
#include "lower/chunk_parallel_loops.h"
#include "lower/flatten_indices.h"
#include "lower/hoist_inits.h"
#include "lower/legalize_integers.h"
#include "lower/lower.h"
#include "lower/name_shared_values.h"
#include "lower/partition_loops.h"
#include "lower/promote_halves.h"
#include "lower/remove_blocks.h"
#include "lower/start_loops_at_zero.h"
#include "lower/unroll_loops.h"
#include "testing/compiled.h"
#include "tir/builder.h"
#include "tir/op.h"
#include "tir/traverse.h"
#include "tir/verifier.h"

namespace tvm::lower {
namespace {

using namespace tir;

constexpr DataType kFloat = DataType::Float(32);

class PassTest : public ::testing::Test {
 protected:
  /// Runs a pass on what has been written, and checks that it computes the same.
  Stmt After(const std::function<PrimFunc(const PrimFunc&)>& pass,
             std::initializer_list<int64_t> sizes = {0, 1, 2, 3, 4, 5, 13}) {
    PrimFunc before = PrimFuncNode{{x, y, row}, code.Finish()};
    PrimFunc after = pass(before);
    for (int64_t size : sizes) EXPECT_TRUE(SameResults(before, after, size));
    return after->body;
  }

  /// Whether some nest of this many loops has no branch in it.
  static bool HasCleanNest(const Stmt& stmt, int depth) {
    bool found = false;
    VisitStmts(stmt, [&](const Stmt& node) {
      found |= node.As<For>() && Census(node).loops == depth && Census(node).branches == 0;
    });
    return found;
  }

  Var n = Var::Size("n");
  Buffer x{"x", kFloat, {16, 16}};
  Buffer y{"y", kFloat, {16, 16}};
  Buffer row{"row", kFloat, {n}};
  Builder code;
};

TEST_F(PassTest, RemoveBlocksInitializesOnceAndObeysThePredicate) {
  code.Nest("loop", {16, 3, 2}, [&](const std::vector<Expr>& loops) {
    Var i("i");
    Var k("k");
    Expr split = loops[1] * 2 + loops[2];
    code.Append(Block{{},
                      "sum",
                      {{i, 16, IterKind::kSpatial, loops[0]}, {k, 5, IterKind::kReduce, split}},
                      split < 5,
                      MakeStore(y, {i, 0}, 0),
                      MakeStore(y, {i, 0}, y({i, 0}) + x({i, k}))});
  });
  VisitStmts(After(RemoveBlocks), [](const Stmt& stmt) { EXPECT_FALSE(stmt.As<Block>()); });
}

TEST_F(PassTest, HoistInitsLeavesNoTestInTheReduction) {
  code.Nest("loop", {CeilDiv(n, 2), 4, 2}, [&](const std::vector<Expr>& loops) {
    Var i("i");
    Var k("k");
    Expr split = loops[0] * 2 + loops[2];
    code.Append(Block{{},
                      "sum",
                      {{i, 3, IterKind::kSpatial, loops[1]}, {k, n, IterKind::kReduce, split}},
                      split < n && loops[1] < 3,
                      MakeStore(y, {i, 0}, 0),
                      MakeStore(y, {i, 0}, y({i, 0}) + x({i, k}))});
  });
  VisitStmts(After(HoistInits), [](const Stmt& stmt) {
    EXPECT_FALSE(stmt.As<Block>() && stmt.As<Block>()->init.defined());
  });
}

TEST_F(PassTest, HoistInitsLeavesALoopThatIsAlsoSpatial) {
  code.Serial("fused", 12, [&](const Expr& fused) {
    Var i("i");
    Var k("k");
    code.Append(Block{{},
                      "sum",
                      {{i, 3, IterKind::kSpatial, fused / 4}, {k, 4, IterKind::kReduce, fused % 4}},
                      BoolConst(true),
                      MakeStore(y, {i, 0}, 0),
                      MakeStore(y, {i, 0}, y({i, 0}) + x({i, k}))});
  });
  EXPECT_EQ(Census(After(HoistInits)).loops, 1);
}

TEST_F(PassTest, FlattenIndicesPadsEachAxisFirst) {
  code.Nest("i", {16, 16}, [&](const std::vector<Expr>& i) {
    code.Store(y, i, MakeCall(Intrinsic::kLoadOr, {x({i[0] + 1, i[1] - 1}), 7}));
  });
  VerifyFlat(PrimFuncNode{{x, y}, After(FlattenIndices)});
}

TEST_F(PassTest, StartLoopsAtZeroReadsTheStartOnce) {
  Var i("i");
  code.Store(y, {0, 0}, 0);
  code.Append(
      For{{}, i, CastTo(kIndexType, y({0, 0})), 4, ForKind::kSerial, MakeStore(y, {0, i}, 9)});
  VisitStmts(After(StartLoopsAtZero), [](const Stmt& stmt) {
    EXPECT_TRUE(!stmt.As<For>() || IsInt(stmt.As<For>()->min, 0));
  });
}

TEST_F(PassTest, PartitionLoopsFreesTheInteriorOfPadding) {
  for (const Expr& size : {Expr(n), Expr(16)}) {
    for (ForKind kind : {ForKind::kSerial, ForKind::kParallel}) {
      code.Loop(kind, "i", size, [&](const Expr& i) {
        code.Nest("j", {size, 3, 3}, [&](const std::vector<Expr>& j) {
          Expr h = i + j[1] - 1;
          Expr w = j[0] + j[2] - 1;
          Expr padded = IfThenElse(0 <= h && h < size && 0 <= w && w < size, x({h, w}), 0);
          code.Store(y, {i, j[0]}, y({i, j[0]}) + padded);
        });
      });
      Stmt after = After(PartitionLoops);
      EXPECT_TRUE(HasCleanNest(after, 3)) << after;
      EXPECT_LE(Census(after).scalar_stores, 5) << after;
      EXPECT_LE(Census(after).parallel_loops, 1);
    }
  }
}

TEST_F(PassTest, PartitionLoopsFreesTheWholeTilesOfASplit) {
  code.Nest("i", {CeilDiv(n, 4), 4}, [&](const std::vector<Expr>& loops) {
    Expr i = code.Bind("i", loops[0] * 4 + loops[1]);
    code.If(i < n, [&] { code.Store(row, {i}, row({i}) + 1); });
  });
  Stmt after = After(PartitionLoops);
  EXPECT_TRUE(HasCleanNest(after, 2)) << after;
  EXPECT_EQ(Census(after).scalar_stores, 2) << after;
}

TEST_F(PassTest, PartitionLoopsCopiesNoHotLoopForAColdGuard) {
  code.Serial("i", 16, [&](const Expr& i) {
    code.Serial("k", 16, [&](const Expr& k) { code.Store(y, {i, 0}, y({i, 0}) + x({i, k})); });
    code.If(i < n, [&] { code.Store(row, {i}, y({i, 0})); });
  });
  EXPECT_EQ(Census(After(PartitionLoops)).loops, 2);
}

TEST_F(PassTest, UnrollLoopsGivesEachCopyItsOwnBindings) {
  code.Unrolled("i", 3, [&](const Expr& i) {
    Buffer saved = code.Allocate("saved", kFloat, {1});
    code.Store(saved, {0}, code.Bind("value", x({i, i})));
    code.Store(y, {i, 0}, saved({0}));
  });
  EXPECT_EQ(Census(After(UnrollLoops)).scalar_stores, 6);
}

TEST_F(PassTest, UnrollLoopsLeavesAnEnormousLoop) {
  code.Unrolled("i", int64_t{1} << 32, [&](const Expr&) { code.Store(y, {0, 0}, 1); });
  EXPECT_EQ(After(UnrollLoops, {}).As<For>()->kind, ForKind::kSerial);
}

TEST_F(PassTest, ChunkParallelLoopsRunsEachIterationOnce) {
  code.Parallel("i", n - 1, [&](const Expr& i) { code.Store(row, {i}, row({i}) + 1); });
  EXPECT_EQ(Census(After(ChunkParallelLoops, {0, 1, 2, 256, 257, 258, 514, 1009})).loops, 2);
}

TEST_F(PassTest, ChunkParallelLoopsBoundsTheTasks) {
  for (auto [extent, tasks] : {std::pair{256, 256}, {257, 129}, {1024, 256}}) {
    code.Parallel("i", extent, [&](const Expr& i) {
      code.Parallel("j", 2, [&](const Expr& j) { code.Store(row, {i * 2 + j}, 1); });
    });
    Stmt after = After(ChunkParallelLoops, {2048});
    EXPECT_EQ(Census(after).parallel_loops, 1);
    EXPECT_EQ(AsInt(after.As<For>()->extent), tasks);
  }
}

TEST_F(PassTest, LegalizeIntegersLeavesWhatIsProvedSafe) {
  code.Serial("i", n * 3, [&](const Expr& i) {
    code.If(i > 0, [&] { code.Store(y, {(i - 1) / 3, i % n}, 1); });
  });
  Stmt after = After(LegalizeIntegers);
  VisitExprs(after, [](const Expr& expr) { EXPECT_FALSE(expr.As<Let>() || expr.As<Select>()); });
}

/// One function that applies every division and shift to data, with many kinds of divisor.
PrimFunc DivideAndShift(DataType dtype, ForKind kind) {
  using enum BinaryOp;
  Buffer a("a", dtype, {128});
  Buffer b("b", dtype, {128});
  Buffer results("results", dtype, {36, 128});
  Builder code;
  code.Nest("tile", {32}, [&](const std::vector<Expr>& tile) {
    code.Loop(kind, "lane", 4, [&](const Expr& lane) {
      Expr i = tile[0] * 4 + lane;
      int position = 0;
      for (BinaryOp op : {kDiv, kMod, kFloorDiv, kFloorMod, kShiftLeft, kShiftRight}) {
        for (const Expr& operand : {b({i}), Max(b({i}), 1), IntConst(dtype, 4), IntConst(dtype, 7),
                                    IntConst(dtype, 64), IntConst(dtype, -1)}) {
          code.Store(results, {position++, i}, MakeBinary(op, a({i}), operand));
        }
      }
    });
  });
  return PrimFuncNode{{a, b, results}, code.Finish()};
}

// The machine's own instructions are what trap, so this runs natively too.
TEST(LegalizeIntegersTest, DividesAndShiftsAnyData) {
  std::vector<PrimFunc> funcs;
  for (DataType dtype :
       {DataType::Int(8), DataType::Int(64), DataType::UInt(8), DataType::UInt(64)}) {
    for (ForKind kind : {ForKind::kSerial, ForKind::kVectorized}) {
      funcs.push_back(DivideAndShift(dtype, kind));
    }
  }
  testing::Compiled compiled(funcs);
  for (size_t i = 0; i < funcs.size(); ++i) {
    EXPECT_TRUE(SameResults(funcs[i], Lower(funcs[i], {})));
    EXPECT_TRUE(SameResults(funcs[i], [&](const auto& list) { compiled.Run(i, list); }));
  }
}

TEST_F(PassTest, NamesThePartsOfAPlaceInsideItsIndex) {
  Expr index = n;
  for (int step = 0; step < 8; ++step) index = Min(index * index, 3);
  const Buffer tile("tile", kFloat, {4}, Scope::kShared);
  code.Instruction(InstructionOp::kCopyAsync,
                   {AddressOf(tile({0})), AddressOf(row({index})), 4, BoolConst(true)});
  const Stmt copy = NameSharedValues(PrimFuncNode{{row}, code.Finish()})->body;
  const auto* address = copy.As<Instruction>()->args[1].As<Call>();
  ASSERT_NE(address, nullptr);
  EXPECT_NE(address->args[0].As<Load>()->indices[0].As<Let>(), nullptr);
}

TEST(PromoteHalvesTest, RoundsAfterEachOperation) {
  for (DataType dtype : {DataType::Float(16), DataType::BFloat(16)}) {
    Buffer x("x", dtype, {64});
    Builder code;
    code.Serial("i", 64, [&](const Expr& i) {
      Expr third = x({i}) / 3;
      Expr root = MakeCall(Intrinsic::kSqrt, {MakeCall(Intrinsic::kAbs, {third})});
      code.Store(x, {i}, MakeSelect(third < 1, MulAdd(third, third, root), Max(third * 7, root)));
    });
    PrimFunc func = PrimFuncNode{{x}, code.Finish()};
    VerifyFlat(PromoteHalves(func));
    EXPECT_TRUE(SameResults(func, PromoteHalves(func)));
  }
}

}  // namespace
}  // namespace tvm::lower
