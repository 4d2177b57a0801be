#include "tir/interpreter.h"

#include <gmock/gmock.h>

#include "support/error.h"
#include "tir/builder.h"
#include "tir/op.h"

namespace tvm::tir {
namespace {

using ::testing::ElementsAre;
using ::testing::HasSubstr;

constexpr DataType kInt = DataType::Int(32);

class Interpreter : public ::testing::Test {
 protected:
  /// The error's message, or "" if there is none.
  std::string Run() {
    try {
      Interpret(PrimFuncNode{{x_, y_}, code_.Finish()},
                {ArrayArgument{input_.data(), {4}}, ArrayArgument{output_.data(), {4}, false}});
    } catch (const Error& error) {
      kind_ = error.kind();
      return error.what();
    }
    return "";
  }

  const Var n_ = Var::Size("n");
  const Buffer x_{"x", kInt, {n_}};
  const Buffer y_{"y", kInt, {4}};
  const Expr all_ = MakeRamp(0, 1, 4);
  Builder code_;
  std::vector<int32_t> input_{3, -1, 4, 0};
  std::vector<int32_t> output_{9, 9, 9, 9};
  ErrorKind kind_ = ErrorKind::kDevice;
};

TEST_F(Interpreter, RunsLoopsAndLocalScalars) {
  code_.Parallel("i", n_, [&](Expr i) {
    const Buffer power = code_.Allocate("power", kInt, {});
    code_.Store(power, {}, 1);
    code_.While(power({}) <= x_({i}), [&] { code_.Store(power, {}, power({}) * 2); });
    code_.Store(y_, {i}, power({}));
  });
  EXPECT_EQ(Run(), "");
  EXPECT_THAT(output_, ElementsAre(4, 1, 8, 1));
}

TEST_F(Interpreter, MaskedLanesTouchNothing) {
  code_.Append(MakeStore(y_, {all_}, MakeLoad(x_, {all_ + 2}, all_ < 2), all_ < 3));
  EXPECT_EQ(Run(), "");
  EXPECT_THAT(output_, ElementsAre(4, 0, 0, 9));
}

TEST_F(Interpreter, IfThenElseEvaluatesOnlyTheChosenLanes) {
  const Expr shared = x_({all_});
  code_.Store(y_, {all_}, IfThenElse(0 < all_, x_({all_ - 1}) + shared, shared * 10) + shared);
  EXPECT_EQ(Run(), "");
  EXPECT_THAT(output_, ElementsAre(33, 1, 7, 4));
  code_.Serial("i", 4, [&](Expr i) { code_.Store(y_, {i}, MakeSelect(0 < i, x_({i - 1}), 0)); });
  EXPECT_THAT(Run(), HasSubstr("x[-1] is out of bounds of [4]"));
  EXPECT_EQ(kind_, ErrorKind::kInternal);
}

TEST_F(Interpreter, ASharedNodeFollowsItsLet) {
  const Var t("t", kInt);
  const Expr square = t * t;
  code_.Store(y_, {0}, MakeLet(t, x_({0}), square) + MakeLet(t, x_({2}), square));
  EXPECT_EQ(Run(), "");
  EXPECT_EQ(output_[0], 25);
}

TEST_F(Interpreter, EachIndexHasItsOwnBounds) {
  code_.Store(code_.Allocate("grid", kInt, {2, 2}), {0, 2}, 1);
  EXPECT_THAT(Run(), HasSubstr("grid[0, 2] is out of bounds of [2, 2]"));
}

TEST_F(Interpreter, TrapsUninitializedReads) {
  code_.Store(y_, {0}, y_({1}));
  EXPECT_THAT(Run(), HasSubstr("y[1] is read while uninitialized"));
  code_.Serial("i", 2, [&](Expr i) {
    const Buffer local = code_.Allocate("local", kInt, {});
    code_.If(i < 1, [&] { code_.Store(local, {}, 1); });
    code_.Store(y_, {i}, local({}));
  });
  EXPECT_THAT(Run(), HasSubstr("local[] is read while uninitialized"));
}

TEST_F(Interpreter, TrapsConflictsBetweenIterations) {
  code_.Parallel("i", 4, [&](Expr i) { code_.Store(y_, {i / 2}, 1); });
  EXPECT_THAT(Run(), HasSubstr("iterations 0 and 1 of i conflict at y[0]"));
  code_.Vectorized("i", 3, [&](Expr i) { code_.Store(x_, {i}, x_({i + 1})); });
  EXPECT_THAT(Run(), HasSubstr("conflict at x[1]"));
  code_.Parallel("i", 3, [&](Expr i) { code_.Store(x_, {i + 1}, x_({i})); });
  EXPECT_THAT(Run(), HasSubstr("conflict at x[1]"));
  code_.Parallel("i", 4, [&](Expr i) { code_.Store(y_, {i}, x_({0})); });
  EXPECT_EQ(Run(), "");
}

TEST_F(Interpreter, TrapsConflictsBetweenBlocksAndBetweenThreads) {
  for (ForKind kind : {ForKind::kBlockY, ForKind::kThreadX}) {
    code_.Loop(kind, "i", 4, [&](Expr i) { code_.Store(x_, {0}, x_({0}) + x_({i})); });
    EXPECT_THAT(Run(), HasSubstr("iterations 0 and 1 of i conflict at x[0]"));
  }
}

TEST_F(Interpreter, ThreadsShareAnInnerLoopOnTheirOwnAxis) {
  for (ForKind inner : {ForKind::kThreadX, ForKind::kThreadY}) {
    const Buffer tile = code_.Allocate("tile", kInt, {4}, Scope::kShared);
    code_.Loop(ForKind::kThreadX, "i", 4, [&](Expr i) {
      code_.Loop(inner, "j", 4, [&](Expr j) { code_.Store(tile, {j}, x_({j})); });
      code_.Store(y_, {i}, tile({3 - i}));
    });
    EXPECT_THAT(Run(),
                ::testing::MatchesRegex(inner == ForKind::kThreadX ? "" : ".*conflict at tile.*"));
  }
  EXPECT_THAT(output_, ElementsAre(0, 4, -1, 3));
}

TEST_F(Interpreter, ThreadsMayShareAReductionButNotSeeItUnfinished) {
  auto sum = [&](const Expr& i) {
    const Var k("k");
    code_.Append(Block{{},
                       "sum",
                       {{k, 4, IterKind::kReduce, i}},
                       BoolConst(true),
                       MakeStore(y_, {0}, 0),
                       MakeStore(y_, {0}, y_({0}) + x_({k}))});
  };
  code_.Loop(ForKind::kThreadX, "i", 4, sum);
  EXPECT_EQ(Run(), "");
  EXPECT_EQ(output_[0], 6);
  code_.Loop(ForKind::kBlockX, "i", 4, sum);
  EXPECT_THAT(Run(), HasSubstr("conflict at y[0]"));
  code_.Loop(ForKind::kThreadX, "i", 4, [&](Expr i) {
    sum(i);
    code_.Store(x_, {i}, y_({0}));
  });
  EXPECT_THAT(Run(), HasSubstr("conflict at y[0]"));
}

TEST_F(Interpreter, TrapsConflictsBetweenPointsOfATile) {
  for (TileOp op : {TileOp::kMap, TileOp::kReduce}) {
    code_.Tile(op, {{}, {}}, [&] {
      code_.Nest("i", {2, 2}, [&](const auto& i) { code_.Store(x_, {i[0]}, x_({i[0]}) + 1); });
    });
    EXPECT_EQ(Run().find("conflict at x[0]") != std::string::npos, op == TileOp::kMap);
  }
}

TEST_F(Interpreter, AViewSharesItsOwnersMemory) {
  const Buffer bytes("bytes", DataType::UInt(8), {8});
  const Expr last = MakeCall(Intrinsic::kAddressOf, {y_({3})});
  code_.Append(View{{}, bytes, last, MakeStore(bytes, {all_}, 1)});
  code_.Store(y_, {0}, y_({3}));
  EXPECT_EQ(Run(), "");
  EXPECT_EQ(output_[0], 0x01010101);
  code_.Append(View{{}, bytes, last, MakeStore(bytes, {4}, 1)});
  EXPECT_THAT(Run(), HasSubstr("bytes[4] is out of bounds"));
}

TEST_F(Interpreter, PaddingAndPrefetchMayLeaveTheBuffer) {
  code_.Evaluate(MakeCall(Intrinsic::kPrefetch, {x_({100})}));
  code_.Store(y_, {all_}, MakeCall(Intrinsic::kLoadOr, {x_({all_ * 2 - 2}), 7}));
  EXPECT_EQ(Run(), "");
  EXPECT_THAT(output_, ElementsAre(7, 3, 4, 7));
}

TEST_F(Interpreter, BadDataIsTheUsersError) {
  code_.Serial("i", 4, [&](Expr i) {
    code_.Store(y_, {i}, x_({MakeCall(Intrinsic::kCheckedIndex, {x_({i}), n_})}));
  });
  EXPECT_EQ(Run(), "index 4 is out of range for a dimension of size 4");
  EXPECT_EQ(kind_, ErrorKind::kInvalidInput);
  EXPECT_THAT(output_, ElementsAre(0, 0, 9, 9));
  code_.Assert(n_ < 3, "{} is more than {}", {n_, 2});
  EXPECT_EQ(Run(), "4 is more than 2");
}

TEST_F(Interpreter, ChecksItsArguments) {
  const PrimFunc func = PrimFuncNode{{x_, Buffer("z", kInt, {n_ + 1})}, MakeSequence({})};
  const auto call = [&](int64_t size) {
    Interpret(func, {ArrayArgument{input_.data(), {3}}, ArrayArgument{output_.data(), {size}}});
  };
  call(4);
  EXPECT_THROW(call(3), Error);
  EXPECT_THROW(Interpret(func, {}), Error);
}

}  // namespace
}  // namespace tvm::tir
